"""The catalog: tables of write-once Parquet parts, in runs, and the views that read them."""

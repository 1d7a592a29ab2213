"""The pages of the app. Each is a module with `show(catalog)`."""

from typing import Any

import eddycat
from eddycat.cli.describing import with_file_options
from eddycat.cli.options import Sources


@with_file_options
def inspect(sources: Sources, **options: Any) -> None:
    """Show how files are understood, what is missing, and the command that ingests them."""
    print(eddycat.inspect(sources, **options))

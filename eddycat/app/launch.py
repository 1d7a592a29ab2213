"""Starting the app, for this machine alone."""

import socket
import subprocess
import sys
from pathlib import Path

from eddycat.catalog import folder
from eddycat.errors import EddycatError
from eddycat.files import PathLike

_LOOPBACK = "127.0.0.1"
# Streamlit's defaults are to listen on every interface and to report usage. Options on its command
# line outrank any configuration file or environment variable.
_SETTINGS = (
    f"server.address={_LOOPBACK}",
    f"server.allowedHosts={_LOOPBACK}",
    "server.allowedHosts=localhost",
    "server.enableCORS=true",
    "server.enableXsrfProtection=true",
    "server.headless=true",
    "server.fileWatcherType=none",
    "browser.gatherUsageStats=false",
    "client.toolbarMode=minimal",
    "client.showErrorLinks=false",
    "global.developmentMode=false",
    "theme.base=light",
    "theme.primaryColor=#0072B2",
)


def app(catalog: PathLike, *, port: int = 8501) -> None:
    """Serve the app at http://127.0.0.1:`port` until it is interrupted."""
    root = folder.locate(catalog)
    try:
        socket.create_server((_LOOPBACK, port or -1)).close()
    except (OSError, OverflowError) as error:
        raise EddycatError(f"Port {port} is in use or not allowed. Give another --port.") from error
    script = Path(__file__).with_name("main.py")
    settings = [f"--{setting}" for setting in (*_SETTINGS, f"server.port={port}")]
    # Streamlit takes settings and environment variables from its working folder, which may be
    # someone else's catalog. So it is started in ours.
    command = [sys.executable, "-P", "-m", "streamlit", "run", str(script), *settings]
    if subprocess.run([*command, "--", str(root)], cwd=script.parent, check=False).returncode:
        raise EddycatError("The app stopped with the error above.")

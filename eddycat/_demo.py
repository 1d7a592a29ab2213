"""The whole job on a small channel that is simulated on the spot."""

import math
import shlex
from pathlib import Path

from rich import box
from rich.console import Console
from rich.table import Table

from eddycat.catalog import folder
from eddycat.catalog.catalog import Catalog
from eddycat.catalog.database import fetch
from eddycat.explain.job import explain
from eddycat.explain.training import train
from eddycat.files import PathLike
from eddycat.flow.channel.simulation import simulate
from eddycat.ingest.job import ingest

# Cremades et al.: each class's share of all importance, and of importance per volume.
_PAPER = {"ejections": (0.75, 0.42), "sweeps": (0.22, 0.44), "others": (0.03, 0.14)}


def demo(
    directory: PathLike = "eddycat-demo",
    *,
    snapshots: int = 120,
    minutes: float = 0.5,
    device: str = "auto",
) -> Catalog:
    """Simulate, ingest, train for `minutes` and explain, then print the shares of importance.

    `directory` becomes the catalog, and holds the velocity fields too.
    """
    root = Path(directory).expanduser()
    folder.create(root)
    fields = simulate(
        root / "simulation",
        grid=(32, 33, 24),
        box=(1.25 * math.pi, 0.6 * math.pi),
        snapshots=snapshots,
        spin_up=5,
        device=device,
    )
    catalog = ingest(fields, into=root)
    train(catalog, minutes=minutes, device=device)
    explain(catalog, loss="points", device=device)
    _show(catalog, shlex.quote(str(directory)))
    return catalog


def _show(catalog: Catalog, name: str) -> None:
    shares = fetch(
        catalog.path,
        """SELECT if(type IN ('ejection', 'sweep'), type || 's', 'others') AS class,
                  sum(structures) AS structures,
                  sum(shap_share) AS total,
                  sum(shap_per_volume_share) AS per_volume
           FROM class_shares GROUP BY class ORDER BY total DESC""",
    )
    table = Table(title="Share of importance", box=box.SIMPLE_HEAD)
    table.add_column("class")
    for heading in ("structures", "SHAP", "paper", "SHAP per volume", "paper"):
        table.add_column(heading, justify="right")
    for row in shares:
        total, per_volume = _PAPER[row["class"]]
        percentages = (
            f"{share:.0%}" for share in (row["total"], total, row["per_volume"], per_volume)
        )
        table.add_row(row["class"], f"{row['structures']:,}", *percentages)
    console = Console(markup=False, highlight=False, emoji=False)
    console.print("", table)
    console.print(
        "The paper (Cremades et al.) has a box 2.7 times as large and 6,000 snapshots,\n"
        "so expect figures like its own, not the same.\n\n"
        "Try next:\n"
        f"  eddycat app {name}\n"
        f"  eddycat info {name}\n"
        f'  eddycat sql {name} "FROM prediction_errors"\n'
        f'  eddycat sql {name} "SELECT snapshot, type, volume_plus, shap FROM q_events '
        'ORDER BY abs(shap) DESC LIMIT 10"\n'
        f"  eddycat explain {name} --method pointwise",
        soft_wrap=True,
    )

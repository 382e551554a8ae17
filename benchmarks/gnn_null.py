"""How often the GNN passes its promote floor in simulated worlds, without and with a planted effect."""

import click
import pandas as pd

from benchmarks.gnn_worlds import simulated_graph
from voidly_assets.asn.floor import judge
from voidly_assets.asn.graph import COUNTRY_OUT
from voidly_assets.asn.predictions import out_of_fold
from voidly_assets.asn.reeval import evaluate
from voidly_assets.gate.rules import verdict
from voidly_assets.settings import Settings

NODES = 600


def one_world(seed: int, **options: float) -> dict[str, float]:
    settings = Settings()
    predictions = out_of_fold(simulated_graph(seed, NODES, **options), settings.asn, [COUNTRY_OUT])
    figures = evaluate(predictions, COUNTRY_OUT, settings)
    outcomes = judge(figures, settings.asn)
    return {
        "auc": figures["auc"],
        "`p_permutation` < 0.05": figures["p_permutation"] < settings.asn.max_p,
        "`p_country` < 0.05": figures["p_country"] < settings.asn.max_p,
        "Published floor passes": verdict(outcomes, "published") == "promote",
        "Binding floor passes": verdict(outcomes, "strict") == "promote",
        "Graph adds": figures["graph_adds"],
        "No verdict": verdict(outcomes, "strict") == "insufficient_evidence",
    }


@click.command(help=__doc__)
@click.option(
    "--worlds", type=click.IntRange(4), default=400, help="No-skill worlds; a quarter as many are planted."
)
@click.option("--first-seed", type=click.IntRange(0), default=1000)
def main(worlds: int, first_seed: int) -> None:
    seeds = range(first_seed, first_seed + worlds)
    studies = {
        "No skill": pd.DataFrame(one_world(seed, effect=0) for seed in seeds),
        "Planted effect": pd.DataFrame(one_world(seed) for seed in seeds[: worlds // 4]),
    }
    shares = studies["No skill"].columns.drop("auc")
    print(f"| Simulated worlds | Mean country-out AUC | {' | '.join(shares)} |")
    print("|---" * (2 + len(shares)) + "|")
    for name, rows in studies.items():
        cells = " | ".join(f"{rows[share].mean():.1%}" for share in shares)
        print(f"| {name} ({len(rows)}) | {rows['auc'].mean():.3f} | {cells} |")


if __name__ == "__main__":
    main()

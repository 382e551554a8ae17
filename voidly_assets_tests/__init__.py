import os

from voidly_assets.process import tune_for_the_pipeline

# Each test's runs go into its own folder, not into the history that `make` names.
os.environ.pop("DAGSTER_HOME", None)
tune_for_the_pipeline()

"""The settings in Dagster: as typed run config for a trial, and as the assets that they shape depend on."""

import json
from pathlib import Path
from typing import Any

import dagster as dg

from voidly_assets.files import json_hash
from voidly_assets.gate.explain import markdown_table
from voidly_assets.settings import GROUPS, Settings, group_values, load_settings

DATA_VERSION = "dagster/data_version"
TYPES = {"boolean": bool, "integer": int, "number": float, "string": str, "object": dict}


def settings_key(group: str) -> dg.AssetKey:
    return dg.AssetKey(["settings", group])


def settings_specs(data: Path) -> list[dg.AssetSpec]:
    def describe(group: str) -> str:
        what = "The keys of `[gate]` that shape scores" if group == "scoring" else f"`[{group}]`"
        return (
            f"{what} in `{data / 'voidly.toml'}`. Edit that file to change them, or try a value with `trial`."
        )

    return [
        dg.AssetSpec(settings_key(g), description=describe(g), group_name="settings", kinds={"toml"})
        for g in GROUPS
    ]


def changed_settings(instance: dg.DagsterInstance, data: Path) -> list[dg.AssetMaterialization]:
    """An event for each group that differs from what was last reported, so that what it shapes is stale."""
    settings, events = load_settings(data), []
    last = instance.get_latest_materialization_events(list(map(settings_key, GROUPS)))
    for group in GROUPS:
        values, before = group_values(settings, group), last.get(settings_key(group))
        tags = {DATA_VERSION: json_hash(values)[:16]}
        if not (before and before.asset_materialization and before.asset_materialization.tags == tags):
            table = markdown_table(
                ("Key", "Value"), ((key, json.dumps(value)) for key, value in values.items())
            )
            events.append(
                dg.AssetMaterialization(
                    settings_key(group), metadata={"values": dg.MetadataValue.md(table)}, tags=tags
                )
            )
    return events


def report_settings(instance: dg.DagsterInstance, data: Path) -> None:
    for event in changed_settings(instance, data):
        instance.report_runless_asset_event(event)


def _config_type(name: str, schema: dict[str, Any]) -> Any:
    if "anyOf" in schema:
        return dg.Noneable(_config_type(name, schema["anyOf"][0]))
    if "enum" in schema:
        return dg.Enum(name, [dg.EnumValue(value) for value in schema["enum"]])
    if schema.get("type") == "array":
        return dg.Array(_config_type(name, schema.get("items", {})))
    return TYPES.get(schema.get("type", ""), dg.Any)


def settings_resource(settings: Settings) -> dg.ResourceDefinition:
    """No key has a default here, or an edit to the file would make every run a trial until a reload."""
    sections = {}
    for section, values in settings.model_dump(mode="json", exclude={"run", "demo"}).items():
        keys = type(getattr(settings, section)).model_json_schema()["properties"]
        fields = {
            key: dg.Field(
                _config_type(f"{section}_{key}", schema),
                is_required=False,
                description=f"{schema.get('description', '')} The folder has {json.dumps(values[key])}.",
            )
            for key, schema in keys.items()
            if key in values and section in GROUPS
        }
        if fields:
            sections[section] = dg.Field(dg.Shape(fields), is_required=False)
    return dg.ResourceDefinition(
        lambda context: context.resource_config,
        config_schema=sections,
        description="Settings for this run alone. Any that differs from voidly.toml makes it a trial.",
    )

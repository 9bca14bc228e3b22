"""Keeping one meaning to a label when a job changes."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc


def relabel(table: pa.Table, objective: str, labels: Mapping[str, str]) -> pa.Table:
    """Name rows as a job does whose `labels` are by variant id. Gives `table` itself if nothing changes.

    A row of one of the job's variants takes the job's label, so a renamed table is not run again. A row of another
    variant that bears one of these labels, under the same objective, becomes `label@variant`.
    """
    keys, taken, renamed = ["objective", "label", "variant_id"], set(labels.values()), {}
    for group in table.select(keys).group_by(keys).aggregate([]).to_pylist():
        label, variant = group["label"], group["variant_id"]
        displaced = group["objective"] == objective and label in taken
        if (wanted := labels.get(variant, f"{label}@{variant[:6]}" if displaced else label)) != label:
            renamed[variant] = wanted
    if not renamed:
        return table
    wanted_labels = pa.array(renamed.values()).take(pc.index_in(table["variant_id"], pa.array(renamed.keys())))
    return table.set_column(table.schema.get_field_index("label"), "label", pc.coalesce(wanted_labels, table["label"]))

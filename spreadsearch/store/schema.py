"""The columns of every table of a search. They are declared, because Parquet readers trust the first file they meet.

A column may be added at any time. Rows that were stored without it get its value in `IMPLIED`, or null.
"""

import pyarrow as pa
import pyarrow.compute as pc

_TEXT, _WHOLE, _REAL, _FLAG = pa.string(), pa.int64(), pa.float64(), pa.bool_()

# What names a run. Every table starts with these.
_NAMES = [
    ("run_id", _TEXT),  # 16 hex digits, from the problem, the variant and the seed number
    ("length", _WHOLE),  # chips in a code
    ("size", _WHOLE),  # codes searched for, kept ones aside
    ("objective", _TEXT),  # its kind, then whatever differs from that kind's defaults
    ("label", _TEXT),  # the job's name for the method table; `label@variant` once the job has changed that table
    ("method", _TEXT),
    ("seed", _WHOLE),  # the seed number; the generator's own seed is derived from run_id
]
_VARIANT = ("variant_id", _TEXT)  # from the objective, method and revision, parameters, budget, kept codes and start

FIGURES = [
    *((name, _REAL) for name in ("mean_square_auto", "mean_square_cross", "mean_square", "gap", "p6")),
    *((f"peak_{kind}_{part}", _WHOLE) for kind in ("even", "odd") for part in ("auto", "cross")),
    ("balance", _WHOLE),
    ("lag1", _WHOLE),
    ("peak_aperiodic_auto", _WHOLE),
    ("peak_aperiodic_cross", _WHOLE),
    ("merit_factor", _REAL),
]

RUNS = pa.schema(
    [
        *_NAMES,
        ("score", _REAL),  # the objective's value for the stored chips; lower is better
        ("seconds", _REAL),  # spent searching, summed over resumptions
        ("steps", _WHOLE),
        *FIGURES,
        ("kind", _TEXT),  # from here to constraints: the objective's settings
        ("p", _REAL),
        ("odd", _FLAG),
        ("balanced", _FLAG),
        ("asz", _FLAG),
        ("paired", _FLAG),
        ("auto_weight", _REAL),
        ("doppler", _REAL),
        ("chip_rate", _REAL),  # null without Doppler
        ("modulation", _TEXT),  # null unless the objective names one
        ("aperiodic", _FLAG),
        ("lags", _WHOLE),  # null if all of them count
        ("correlation", _TEXT),  # a user's own, as module:Class, or null
        ("constraints", _TEXT),  # users' own, joined by commas, or null
        ("keep", _TEXT),  # the kept family as the job names it, or null
        ("kept", _WHOLE),  # how many codes that is
        ("start", _TEXT),  # the starting family as the job names it, or null
        ("revision", _WHOLE),  # of the method
        ("parameters", _TEXT),  # the method's parameters as JSON, with the values that ran
        ("budget_steps", _WHOLE),  # null unless the budget was in steps
        ("budget_seconds", _REAL),  # null unless it was in seconds
        ("detail", _TEXT),  # what the method says of its result: which network, which Gold pair
        ("threads", _WHOLE),
        ("workers", _WHOLE),  # how many shared its blocks when it ended; null if it asked for none
        ("device", _TEXT),  # cpu or cuda
        ("node", _TEXT),  # the start of the id of the Ray node on which the run ended
        ("gpu", _TEXT),  # which of that node's cards it was given, or null
        ("gpu_share", _REAL),  # the part of that card that it had reserved, or null
        ("processor", _TEXT),  # the model of the card, or of the CPU
        ("fused", _WHOLE),  # how many runs stepped together at its end, and shared their seconds equally
        ("resumed_at", _WHOLE),  # the step of the checkpoint from which it last went on; 0 if it never had to
        ("job", _TEXT),  # the job's name
        ("problem_id", _TEXT),  # from length, size, objective and kept codes: scores compare only within one
        _VARIANT,
        ("finished", pa.timestamp("ms", "UTC")),
        ("version", _TEXT),  # the release of spreadsearch
    ]
)

# The best score so far, after `step` steps and `seconds` of search, and the mean score of that step's batch or null.
POINT = [("step", _WHOLE), ("seconds", _REAL), ("score", _REAL), ("batch_mean", _REAL)]
HISTORY = pa.schema([*_NAMES, *POINT, _VARIANT])

# numpy.packbits of the logic levels (1 for a chip of −1), each code padded to whole bytes. Codes that a
# generator makes also have its table of parameters, as TOML.
CHIPS = pa.schema([*_NAMES[:3], ("chips", pa.binary()), ("generator_table", _TEXT)])

FAILURES = pa.schema([*_NAMES, ("error", _TEXT)])

# What a second buys. Runs under a time budget are compared only with those that had the same.
HARDWARE = ["threads", "workers", "device", "gpu_share", "processor"]

# The best run of a label on a problem, with these beside it.
STANDING = [
    ("median_score", _REAL),  # over the label's seeds
    ("seeds", _WHOLE),  # how many there are
    ("rank", _WHOLE),  # 1 for the best score on the problem; equal scores share a rank
]
_AFTER_SCORE = RUNS.get_field_index("score") + 1
LEADERBOARD = pa.schema([*list(RUNS)[:_AFTER_SCORE], *STANDING, *list(RUNS)[_AFTER_SCORE:]])

# A commit: all that the tables above will say of its runs.
JOURNAL = pa.schema([*RUNS, *list(CHIPS)[3:], ("history", pa.list_(pa.struct(POINT)))])

# What held for every run before there was a column to say so.
IMPLIED = {"aperiodic": False, "paired": False, "revision": 1, "fused": 1}


def conform(table: pa.Table, schema: pa.Schema) -> pa.Table:
    """The table with exactly the columns of `schema`."""
    columns = []
    for field in schema:
        column = table[field.name] if field.name in table.column_names else pa.nulls(len(table), field.type)
        columns.append(pc.fill_null(column, IMPLIED[field.name]) if field.name in IMPLIED else column)
    return pa.table(columns, schema=schema)

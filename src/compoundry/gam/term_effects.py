"""The partial effect of each term, as a table and as a figure like that of mgcv's plot.gam()."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.special import ndtri

from compoundry.gam.blocks import BySmoothBlock, FactorBlock, FixedBlock, RandomBlock
from compoundry.gam.columns import get_numeric_column
from compoundry.gam.terms import Tensor
from compoundry.utils.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

    from compoundry.gam.model import Model

_COLUMNS = ["term", "kind", "x_variable", "y_variable", "level", "x", "y", "effect", "se"]
_CURVE_STEPS = 100
_SURFACE_STEPS = 30
# Maximum distance from a grid point to the nearest row, with each range scaled to one; mgcv's default.
_MAX_GRID_DISTANCE = 0.1
_BAND_WIDTH = 1.96  # in standard errors
_PANELS_PER_ROW = 3
_PANEL_INCHES = (3.4, 2.8)


def evaluate_term_effects(model: "Model") -> pd.DataFrame:
    """Tabulate the effect of every term of `model`; see `Model.evaluate_terms`."""
    design = model.design
    tables = [table for block in design.fixed_blocks for table in _evaluate_fixed_block(model, block)]
    tables += [_evaluate_random_block(model, block) for block in design.random_blocks]
    if not tables:
        return pd.DataFrame(columns=_COLUMNS)
    return pd.concat(tables, ignore_index=True).reindex(columns=_COLUMNS)


def _evaluate_fixed_block(model: "Model", block: FixedBlock) -> Iterator[pd.DataFrame]:
    frame, term = model.design.frame, block.term
    x_variable = term.variables[0]
    if isinstance(block, FactorBlock):
        grid = pd.DataFrame({x_variable: block.levels})
        description = {"kind": "factor", "level": block.levels.map(str), "x": np.arange(len(grid))}
    elif isinstance(term, Tensor):
        grid = _build_surface_grid(frame, term)
        description = {
            "kind": "surface",
            "y_variable": term.second,
            "x": grid[term.first],
            "y": grid[term.second],
        }
    else:
        values = get_numeric_column(frame, x_variable)
        grid = pd.DataFrame({x_variable: np.linspace(values.min(), values.max(), _CURVE_STEPS)})
        description = {"kind": "curve", "x": grid[x_variable]}

    if isinstance(block, BySmoothBlock):
        # Only the columns of one level are used at a time, so every level's indicator can be 1.
        matrix = block.evaluate_curves(grid)
    else:
        matrix = block.build_matrix(grid) + (block.means if isinstance(block, FactorBlock) else 0.0)
    fixed_indices = model.design.get_fixed_indices(term)
    all_columns = {str(term): np.arange(len(fixed_indices))}
    for label, indices in (all_columns if isinstance(block, FactorBlock) else block.label_indices).items():
        weights = np.zeros((len(grid), len(model.coefficients)))
        weights[:, fixed_indices[indices]] = matrix[:, indices]
        effect, se = model.estimate(weights)
        yield pd.DataFrame(
            {"term": label, "x_variable": x_variable, **description, "effect": effect, "se": se}
        )


def _build_surface_grid(frame: pd.DataFrame, term: Tensor) -> pd.DataFrame:
    from scipy.spatial import KDTree  # slow to import, and fitting does not need it

    data = np.column_stack([get_numeric_column(frame, name) for name in term.variables])
    minimum, span = data.min(axis=0), np.ptp(data, axis=0)
    steps = np.linspace(0, 1, _SURFACE_STEPS)
    unit_grid = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
    distances, _ = KDTree(np.unique((data - minimum) / np.where(span > 0, span, 1), axis=0)).query(unit_grid)
    points = minimum + span * unit_grid[distances <= _MAX_GRID_DISTANCE]
    return pd.DataFrame(points, columns=list(term.variables)).drop_duplicates(ignore_index=True)


def _evaluate_random_block(model: "Model", block: RandomBlock) -> pd.DataFrame:
    indices = model.design.term_indices[block.term]
    effects = model.random_effects[indices]
    order = np.argsort(effects, kind="stable")
    return pd.DataFrame(
        {
            "term": str(block.term),
            "kind": "random",
            "x_variable": "normal quantile",
            "level": block.levels[order].map(str),
            "x": ndtri((np.arange(len(order)) + 0.5) / len(order)),
            "effect": effects[order],
            "se": model.random_standard_errors[indices][order],
        }
    )


def draw_term_effects(effects: pd.DataFrame, effect_label: str) -> "Figure":
    """Draw one panel for each term of a table from `Model.evaluate_terms`, with 95% intervals."""
    # Importing matplotlib takes longer than most fits.
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    panels = list(effects.groupby("term", sort=False))
    column_count = min(max(len(panels), 1), _PANELS_PER_ROW)
    row_count = max(-(-len(panels) // column_count), 1)
    width, height = _PANEL_INCHES
    figure = Figure(figsize=(width * column_count, height * row_count), layout="constrained")
    # Column names and levels are text, even if they contain dollar signs.
    with rc_context({"text.parse_math": False}):
        for index, (term, table) in enumerate(panels, start=1):
            axes = figure.add_subplot(row_count, column_count, index)
            axes.set_title(str(term), fontsize="medium")
            axes.set(xlabel=table["x_variable"].iloc[0], ylabel=effect_label)
            _draw_panel(axes, table, effect_label)
    return figure


def _draw_panel(axes: "Axes", table: pd.DataFrame, effect_label: str) -> None:
    kind = table["kind"].iloc[0]
    x, effect = table["x"].to_numpy(), table["effect"].to_numpy()
    margin: Array = _BAND_WIDTH * table["se"].to_numpy()
    if kind == "surface":
        surface = table.pivot(index="y", columns="x", values="effect")
        limit = np.abs(effect).max()
        mesh = axes.pcolormesh(
            surface.columns, surface.index, surface, cmap="RdBu_r", vmin=-limit, vmax=limit, rasterized=True
        )
        axes.figure.colorbar(mesh, ax=axes, label=effect_label)
        axes.set_ylabel(table["y_variable"].iloc[0])
        return
    axes.axhline(0, color="0.7", linewidth=0.8)
    if kind == "curve":
        axes.fill_between(x, effect - margin, effect + margin, alpha=0.25, linewidth=0)
        axes.plot(x, effect)
    elif kind == "factor":
        axes.errorbar(x, effect, margin, fmt="o")
        axes.set_xticks(x, table["level"])
        axes.set_xlim(-0.5, len(x) - 0.5)
    else:
        axes.plot(x, effect, ".", markersize=3)

"""The status of discovered compounds, none of which may repeat a listed compound or another discovered one."""

from collections.abc import Callable

import pandas as pd

from compoundry.studies.crosslingual.items import DISCOVERED, add_form_and_half
from compoundry.utils.item_status import assign_status


def _build_identities(items: pd.DataFrame, get_base_form: Callable[[str], str]) -> pd.DataFrame:
    """Return the values that all spellings and inflected forms of a compound share."""
    first, second = (items[column].map(get_base_form) for column in ("first_key", "second_key"))
    spellings = items["compound_key"].str.replace("[- ]", "", regex=True)
    # Both orders of a pair must be in one fold, so they count as one compound.
    pairs = [" ".join(sorted(pair)) for pair in zip(first, second, strict=True)]
    return pd.DataFrame({"spelling": spellings.map(get_base_form), "pair": pairs}, dtype=str)


def append_discovered_items(
    listed: pd.DataFrame, discovered: pd.DataFrame, get_base_form: Callable[[str], str]
) -> pd.DataFrame:
    """Append discovered compounds to the listed ones.

    Parameters
    ----------
    listed : pandas.DataFrame
        The result of `build_compound_items`. It may have no rows.
    discovered : pandas.DataFrame
        The result of `discover_compounds`.
    get_base_form : callable
        Maps a plural to its singular.

    Returns
    -------
    pandas.DataFrame
        A discovered compound is not used if it shares its letters or its constituents with a listed one,
        whatever that one's status, or with a more frequent discovered one.
    """
    keys = {f"{column}_key": discovered[column] for column in ("compound", "first", "second")}
    items = add_form_and_half(discovered.assign(**keys, file="", line=0, source=DISCOVERED))
    identities = _build_identities(items, get_base_form)
    is_listed = identities.isin(_build_identities(listed, get_base_form).to_dict("list"))
    is_repeated = identities["spelling"].duplicated() | identities["pair"].duplicated()
    items["status"] = assign_status(
        {
            "listed, or another form of a listed compound": is_listed.any(axis=1),
            "another form of a more frequent compound": is_repeated,
        }
    )
    return pd.concat([listed, items], ignore_index=True) if len(listed) else items

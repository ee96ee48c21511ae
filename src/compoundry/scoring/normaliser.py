"""Look-ups of words that are kept from batch to batch. Each look-up in a `Vocabulary` scans all its words."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

from compoundry.corpus.vocabulary import Vocabulary

#: A cache that grows beyond this is emptied, so that memory does not grow with the rows of a table.
_MAX_ENTRY_COUNT = 200_000

Key = TypeVar("Key", bound=Hashable)


class _BatchCache(Generic[Key]):
    """Caches a function that maps a list of keys to one string each. It gets only the distinct new keys."""

    def __init__(self, function: Callable[[list[Key]], list[str]]):
        self._function = function
        self._values: dict[Key, str] = {}

    def __call__(self, keys: Sequence[Key]) -> list[str]:
        if len(self._values) > _MAX_ENTRY_COUNT:
            self._values.clear()
        if new_keys := [key for key in dict.fromkeys(keys) if key not in self._values]:
            self._values.update(zip(new_keys, self._function(new_keys), strict=True))
        return [self._values[key] for key in keys]


class Normaliser:
    """`Vocabulary.normalise` and `Vocabulary.normalise_modifiers`, computed once for each spelling."""

    def __init__(self, vocabulary: Vocabulary):
        self.language = vocabulary.language
        self.normalise = _BatchCache[str](vocabulary.normalise)
        self._normalise_modifiers = _BatchCache[tuple[str, str]](
            lambda pairs: vocabulary.normalise_modifiers(*zip(*pairs, strict=True))
        )

    def normalise_modifiers(self, modifiers: Sequence[str], heads: Sequence[str]) -> list[str]:
        """Return the key of each modifier. Of its head, only the case of the first letter matters."""
        cases = ("A" if head.lstrip()[:1].isupper() else "a" for head in heads)
        return self._normalise_modifiers(list(zip(modifiers, cases, strict=True)))

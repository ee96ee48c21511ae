"""Per-language spelling and inflection data. The entries are model-labelled."""

import re
from dataclasses import dataclass

#: Pairs of a suffix and the text that replaces it, in order of preference.
SuffixRules = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Orthography:
    """The spelling conventions of one language."""

    capitalises_nouns: bool = False
    #: Whether the lower case of I is ı, and that of İ is i.
    has_dotless_i: bool = False
    #: A regional spelling and its standard equivalent, such as Swiss ss for ß.
    variant_spelling: tuple[str, str] | None = None
    #: From a modifier to its noun. An empty suffix restores an elided ending (Schul-, Schule).
    linking_elements: SuffixRules = ()
    #: From a plural to its singular, where the dictionary gives the lemma of another word class.
    plural_suffixes: SuffixRules = ()
    #: Endings that no regular plural has.
    singular_suffixes: tuple[str, ...] = ()
    #: Folded nouns in the singular that the dictionary may take for the plural of another noun.
    singular_nouns: frozenset[str] = frozenset()
    #: Pronouns and determiners, which are no nouns even if the dictionary or a tagger says so.
    pronouns: frozenset[str] = frozenset()
    #: A pattern for the ending of an infinitive, in languages whose verb forms often are nouns too.
    infinitive_suffix: str | None = None
    #: A pattern for the endings of those verb forms that are not also nouns.
    verb_only_suffix: str | None = None


def _build_deletion_rules(*suffixes: str) -> SuffixRules:
    return tuple((suffix, "") for suffix in suffixes)


_GERMAN_SINGULARS = """ballen braten brocken fetzen flecken funken graben haken hanse haufen husten klatsche
klumpen knoten kosten laden lappen leinen lumpen pollen posten rahmen rasen reifen rennen riemen rücken sachse
samen schaden schaffen schatten schnupfen schrecken schreiben spaghetti sprechen stecken stollen streifen
treffen tropfen wagen zapfen"""
_ENGLISH_PRONOUNS = """i me my myself you your yours yourself yourselves he him his himself she her hers herself
it its itself we us our ours ourselves they them their theirs themselves oneself this that these those who whom
whose which what whoever whomever whichever whatever all another any both each either neither other some such
anybody anyone anything everybody everyone everything someone something none"""
_TURKIC = Orthography(has_dotless_i=True)
_DANO_NORWEGIAN = Orthography(linking_elements=_build_deletion_rules("s", "e"))
_ORTHOGRAPHIES = {
    "az": _TURKIC,
    "da": _DANO_NORWEGIAN,
    "de": Orthography(
        capitalises_nouns=True,
        variant_spelling=("ss", "ß"),
        linking_elements=(
            *_build_deletion_rules("s", "es", "n", "en", "ns", "ens", "e", "er"),
            ("s", "e"),
            ("", "e"),
        ),
        plural_suffixes=_build_deletion_rules("n", "en"),
        singular_nouns=frozenset(_GERMAN_SINGULARS.split()),
    ),
    "en": Orthography(pronouns=frozenset(_ENGLISH_PRONOUNS.split())),
    "es": Orthography(
        plural_suffixes=_build_deletion_rules("s", "es"),
        singular_suffixes=("a", "e", "o"),
        infinitive_suffix="[aei]r",
        verb_only_suffix="[óé]|aba|[ae]n|ían|ron|ndo|mos",
    ),
    "fr": Orthography(
        plural_suffixes=_build_deletion_rules("s", "x"),
        singular_suffixes=("e", "é"),
        infinitive_suffix="er|ir|re",
        verb_only_suffix="ai[st]|ent|ez|ont|era",
    ),
    "it": Orthography(
        plural_suffixes=(
            *(("che", "ca"), ("ghe", "ga"), ("e", "a")),
            *(("chi", "co"), ("ghi", "go"), ("i", "o"), ("i", "io"), ("i", "e"), ("i", "a")),
        ),
        singular_suffixes=("a", "o"),
        singular_nouns=frozenset({"file", "sale", "serie", "specie"}),
        infinitive_suffix="[aeir]re",
        verb_only_suffix="[àèìò]|..[ae]v[ao]|[aei]vano|rono|nno|....[ae]ndo|[aei]mmo|ssero|bbe|bbero|...[aei]r(si|l[aeio])",
    ),
    "lb": Orthography(capitalises_nouns=True, linking_elements=_build_deletion_rules("s", "en", "e")),
    "nb": _DANO_NORWEGIAN,
    "nl": Orthography(linking_elements=_build_deletion_rules("s", "en", "n", "e", "er")),
    "nn": _DANO_NORWEGIAN,
    "pt": Orthography(
        plural_suffixes=_build_deletion_rules("s", "es"),
        singular_suffixes=("a", "e", "o"),
        infinitive_suffix="[aeio]r",
        verb_only_suffix="[oei]u|ava|[ae]m|ndo|mos",
    ),
    "sv": Orthography(
        linking_elements=(
            *_build_deletion_rules("s", "e"),
            ("s", "e"),
            ("o", "a"),
            ("u", "a"),
            ("", "a"),
            ("", "e"),
        )
    ),
    "tr": _TURKIC,
}
_DEFAULT = Orthography()


def get_orthography(language: str | None) -> Orthography:
    """Return the data for a language code, or defaults that change no word."""
    return _ORTHOGRAPHIES.get(language or "", _DEFAULT)


def get_variant_spelling(word: str, language: str | None) -> str:
    """Return the other spelling of the lemma `word` (fuss, fuß), or `word` if it has none."""
    regional, standard = get_orthography(language).variant_spelling or ("", "")
    if not regional or (regional not in word and standard not in word):
        return word
    # Before an ending, the two spellings can be two words: Masse and Maße, Busse and Buße.
    if re.search(f"({regional}|{standard})en?$", word):
        return word
    return word.replace(standard, regional) if standard in word else standard.join(word.rsplit(regional, 1))


def apply_suffix_rules(word: str, rules: SuffixRules) -> list[str]:
    """Return the result of each rule that matches `word` and leaves at least two letters of it."""
    return [
        word.removesuffix(suffix) + replacement
        for suffix, replacement in rules
        if word.endswith(suffix) and len(word) - len(suffix) >= 2
    ]

"""Per-language word-formation data that `Orthography` lacks. The entries are model-labelled."""

from dataclasses import dataclass

from compoundry.utils.orthography import SuffixRules


@dataclass(frozen=True)
class Morphology:
    #: Derivational affixes, which are no constituents even where the vocabulary has them as words.
    prefixes: frozenset[str] = frozenset()
    suffixes: frozenset[str] = frozenset()
    #: Pairs of a mutated vowel in a modifier and the vowel of its lemma (Gäste-, Gast).
    umlauts: tuple[tuple[str, str], ...] = ()
    #: From a modifier that is a verb stem to its infinitive (Wasch-, waschen).
    verb_stem_rules: SuffixRules = ()
    #: Whether the head of an open or hyphenated compound comes first (pesce spada).
    is_head_initial: bool = False
    #: First constituents that are the head of a closed compound too (capostazione).
    initial_heads: frozenset[str] = frozenset()
    #: First constituents that are the modifier in every spelling (video lezione).
    initial_modifiers: frozenset[str] = frozenset()
    #: Affixes and combining forms that are spelt like nouns (friend-ship, photo-cell). The splitter may split
    #: there (battle-ship), but discovery takes no such word.
    ambiguous_prefixes: frozenset[str] = frozenset()
    ambiguous_suffixes: frozenset[str] = frozenset()
    #: Endings that only a noun's lemma takes (bil-ens), for dictionaries without word classes.
    noun_only_suffixes: tuple[str, ...] = ()


def _parse_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_COMBINING_FORMS = _parse_words(
    "aero astro bio geo giga hydro hyper hypo intra kilo macro makro mega meta micro mid mikro milli mini mono "
    "multi nano neo para peri poly post proto pseudo psycho semi sub super tele trans tri ultra"
)
_ROMANCE_MODIFIERS = _parse_words("auto cine foto moto photo radio tele video vidéo web")
_ROMANCE = Morphology(is_head_initial=True, initial_modifiers=_ROMANCE_MODIFIERS)
_MORPHOLOGIES = {
    "ca": _ROMANCE,
    "de": Morphology(
        prefixes=_parse_words(
            "ab an anti auf aus be bei de dis durch ein ent er ex ge in inter kon miss mit nach prä pro re "
            "über um un unter ur ver vor zer zu"
        ),
        suffixes=_parse_words(
            "ant anz chen ei el en ent enz er erei erin ern heit ie ier ig ik in innen ion isch "
            "ismus ist ität keit lein ler lich ling ner nis sal sam schaft ter tion tum ung ur"
        ),
        umlauts=(("ä", "a"), ("ö", "o"), ("ü", "u")),
        verb_stem_rules=(("", "en"), ("", "n")),
        ambiguous_prefixes=_COMBINING_FORMS | _parse_words("erz miß ober rück vize"),
    ),
    "en": Morphology(
        prefixes=_parse_words("anti be co com con de dis em en ex im inter mis non per pre pro re sub un"),
        suffixes=_parse_words(
            "able al ally ance ant ary ate dom ed ee en ence ent er ers es ess est ful ial ic ify ing ings "
            "ion ish ism ist ity ive ize less let ling ly ment ness or ory ous ted ter tion ure"
        ),
        ambiguous_prefixes=_COMBINING_FORMS | _parse_words("arch auto counter fore photo self vice"),
        ambiguous_suffixes=_parse_words("ability age gram graph hood king ration ship"),
    ),
    "es": _ROMANCE,
    "fr": _ROMANCE,
    "it": Morphology(
        prefixes=_parse_words("anti con de dis ex in inter per pre pro re ri sub"),
        suffixes=_parse_words(
            "aggio aio ale anza ata ato ella ello enza eria etta etto ezza iere ina ino ione ismo ista "
            "ita ità mente mento one ore tore trice ura zione"
        ),
        is_head_initial=True,
        initial_heads=_parse_words("acqua capo cassa cavol centro fine fondo pesce"),
        initial_modifiers=_ROMANCE_MODIFIERS,
    ),
    "pt": _ROMANCE,
    "ro": _ROMANCE,
    "sv": Morphology(
        prefixes=_parse_words("an be er för miss van"),
        suffixes=_parse_words("ande are bar dom else en ende er eri het ing isk ism ist lig ning sam skap"),
        umlauts=(("ä", "a"), ("ö", "o")),
        noun_only_suffixes=("ens", "ets", "ns", "rnas", "arnas", "ernas", "nas", "mens", "mets"),
        ambiguous_prefixes=_COMBINING_FORMS
        | _parse_words("bak efter fram för före här med mot ner till under upp vid åter över"),
    ),
}
_DEFAULT = Morphology()


def get_morphology(language: str | None) -> Morphology:
    """Return the data for a language code, or defaults for a head-final language."""
    return _MORPHOLOGIES.get(language or "", _DEFAULT)

"""Penn-style tokens with exact offsets, in the convention of the training data.

One regular expression does it all. Every repeat in it is possessive, and is either bounded or
consumed by the token that it begins, so the time is linear in the text.
"""

from typing import NamedTuple

import numpy as np
import regex

from twigline.model.arrays import Ints

# Abbreviations that are no other word, in any case.
_ABBREVIATIONS = """
    mr mrs ms messrs mme mlle dr drs prof sen rep gov gen col lt sgt capt cpl maj adm pvt cmdr rev
    hon pres supt st mt ft jr sr esq inc corp ltd co bros dept univ assn ave blvd rd hwy etc vs cf
    viz approx esp incl misc ibid jan feb apr aug sep sept oct nov dec tues thurs fri calif fla
    ariz colo conn mich minn okla tenn ph.d ed.d lbs oz pp eds vols govt attn tel ext ste
"""
_CAPITALISED_ABBREVIATIONS = "Mon Tue Wed Thu Jun Jul Mar Va Ga Md Ky Vt Fr Op Ed"
_BEFORE_NUMBERS = """
    no nos fig figs vol vols art sec ch chap eq ref p pp pg ca c b d op para ext vs
    jan feb mar apr jun jul aug sep sept oct nov dec
"""
# Prefixes and suffixes that keep their hyphen, by the guidelines of the newer Penn treebanks.
_PREFIXES = """
    e a u x agro ante anti arch be bi bio co counter cross cyber de eco ex extra inter intra macro
    mega micro mid mini multi neo non over pan para peri post pre pro pseudo quasi re semi sub
    super tri ultra un uni vice
"""
_SUFFIXES = "esque ette fest fold gate itis less most rama wise"
_DOMAINS = "com org net edu gov mil int info biz io ai dev app co uk ca de fr au nz eu us tv"
_EXTENSIONS = "html? pdf docx? xlsx? pptx? txt csv json xml jpe?g png gif zip exe py js md mp[34]"


def _any_of(words: str) -> str:
    return f"(?:{'|'.join(words.replace('.', '[.]').split())})"


_GAP = r"\s\p{Cc}\p{Cf}"
_ALNUM = r"[\p{L}\p{N}\p{M}]"
_LETTER = r"\p{L}\p{M}{0,4}+"
_END = rf"(?!{_ALNUM})"
_APOSTROPHE = "['’‘´`]"
_CLITIC = rf"(?i:n{_APOSTROPHE}t|{_APOSTROPHE}(?:s|m|d|ll|re|ve)){_END}"
_JOINT = (
    rf"(?!{_CLITIC}){_APOSTROPHE}(?=\p{{L}})"  # O'Brien
    r"|(?<=\d)(?:[.:]|,(?=\d{3}(?!\d)))(?=\d)"  # 1,024.5 and 9:30
    r"|(?<=\p{Lu}\p{M}{0,4})&(?=\p{Lu})"  # AT&T
    rf"|[_\xad\u200c\u200d]{{1,3}}+(?={_ALNUM})"
    rf"|-(?=(?i:{_any_of(_SUFFIXES)}){_END})"
)
_WORD = rf"{_ALNUM}(?:[^\P{{L}}nN]++|[\p{{N}}\p{{M}}]++|(?!{_CLITIC})[nN]|{_JOINT})*+"
_URL_PART = rf"[^{_GAP}<>()\[\]\"“”‘’'.,;:!?]"
_URL_TAIL = rf"(?:{_URL_PART}++|[.,;:!?'’]{{1,3}}+(?={_URL_PART})|\({_URL_PART}{{1,60}}+\))*+"
_STOP = r"\.(?!\.\.?(?!\.))"  # But not the start of an ellipsis.

_ABBREVIATION = rf"(?i:{_any_of(_ABBREVIATIONS)})|{_any_of(_CAPITALISED_ABBREVIATIONS)}"
_BEFORE_LIST_MARKER = (
    r"\A|\n\s*?\n|[\0!?…;\"'“”‘’»)\]}*]"
    rf"|(?<!\b(?i:{_any_of(_BEFORE_NUMBERS)}))\."  # But not "on Sept. 11."
    r"|:(?=\s*+1\.)"  # Nor "Age: 25."
)
_NO_CONTRACTION = (
    r"(?<!(?:[osd]|[rv]e|[cC]a|[aA]i)nt|nna|tta|nnot|mme|(?:hat|[hH]e|here)s|(?:ou|ey)[rv]e"
    r"|\b[iI](?:m|ve))"
)

# These find what the rules would, but sooner. Most tokens end here.
SHORTCUTS = [
    rf"[a-zA-Z][a-z]*+(?=[ ,;?!\n\"”)]|: |['’]s ){_NO_CONTRACTION}",
    r',(?=[ "”])',
    r"[.;?](?= [^.])|[.:](?=[\"”]| [a-zA-Z])",
    r'["“”()](?=[ -~])',
    rf"(?=[a-zA-Z][a-z]{{2,}}+\.[ \"”\n]\s*+\D)(?!(?:{_ABBREVIATION})\.)\w++{_NO_CONTRACTION}",
    r"(?<=[a-z])['’]s(?= )",
    r"[0-9]++(?=,? )",
    r"-(?=[a-z])",
]
RULES = [
    rf"(?i:(?:https?|ftp|file)://|mailto:(?! )|www\.(?=\w)){_URL_TAIL}",
    r"\w[\w.+%-]{0,63}+@\w[\w-]{0,62}+(?:\.\w[\w-]{0,62}+){0,8}+",
    rf"(?:\w[\w-]{{0,62}}+\.(?=\w)){{1,5}}(?:{_any_of(_DOMAINS)}|(?i:{_any_of(_EXTENSIONS)})){_END}(?:/{_URL_TAIL})?",
    rf"(?<!{_ALNUM})[@#]\p{{L}}\w*+",
    r"-[LR][RSC]B-",
    # Abbreviations keep their full stop.
    rf"(?=[a-zA-Z]{{2,6}}+\.)(?:{_ABBREVIATION}){_STOP}",
    rf"(?=[a-zA-Z]{{1,4}}+\.)(?i:{_any_of(_BEFORE_NUMBERS)})\.(?=\s*+\d)",
    rf"{_LETTER}(?:\.{_LETTER}{_END}){{1,6}}+(?:{_STOP})?",
    rf"(?<!{_APOSTROPHE}|\d|°)(?:(?!I)\p{{Lu}}\p{{M}}{{0,4}}+|v)\.(?=\s*+\p{{L}})",
    rf"(?<=\bet\s{{1,9}})al{_STOP}",
    # List markers, and words broken off.
    rf"(?=\d\d?\.\s)(?<=(?:{_BEFORE_LIST_MARKER})\s*?)\d\d?\.",
    r"(?=\d\d?\.\s++\p{Ll})(?<=\b(?:and|or|then)\s+)\d\d?\.",
    r"(?<!-)[a-zA-Z]{1,2}-(?=\s)",
    # Contractions, with or without the apostrophe.
    rf"(?<=[\p{{L}}\p{{N}}\p{{M}}.]){_CLITIC}",
    rf"(?<![^{_GAP}]){_CLITIC}(?!{_APOSTROPHE})",
    rf"(?i:can(?=not{_END})|(?:gon|wan)(?=na{_END})|(?:got|out)(?=ta{_END})|(?:lem|gim)(?=me{_END}))",
    rf"(?i:(?:do|does|did|is|was|were|are|ca|wo|could|would|should|have|has|had|ai)(?=nt{_END}))",
    rf"(?:[iI](?=(?:m|ve){_END})|(?i:that|what|s?he|there)(?=s{_END}))",
    rf"(?i:(?:you|they)(?=[rv]e{_END}))",
    rf"(?<!{_ALNUM}){_APOSTROPHE}(?:\d\ds?|em|til|cause|[tT](?:is|was)|n{_APOSTROPHE}){_END}",
    rf"(?i:w/o|b/c|n/a|w/(?=\s)|c\+\+|[cf]#){_END}",
    r"(?:US|[ACS]|NZ|HK)\$",
    # Dates, telephone numbers, and numbers before a unit.
    r"\d{1,4}+/\d{1,2}+/\d{2,4}+(?!\d)|\d{4}-\d\d-\d\d(?!\d)|\d/\d(?![\d/])",
    r"(?:1-)?(?:\d{3}[-/])?\d{3}-\d{4}(?!\d)|\d{5}-\d{4}(?!\d)|\d-\d{4}(?!\d)",
    rf"\d[\d.,:]{{0,15}}+(?<=\d)(?=(?i:[ap]\.?m|[kmc]?m|[km]?g|lbs?|oz|ft|mph|[kmg]b|k|bn|hrs?|mins?|yrs?){_END})",
    rf"(?<![^{_GAP}($])\.\d++",
    rf"(?:(?=[a-zA-Z]{{1,7}}+-)(?i:{_any_of(_PREFIXES)})-(?={_ALNUM})){{0,2}}+{_WORD}",
    # Emoticons, and runs of punctuation.
    rf"(?:[:;=]-?(?:\)++|[(DPp]|/(?!/))|<3|\^_*+\^){_END}",
    r"[.!?]++(?<=[!?])|\.++|,++|[!?]++|-++|\*++|=++|_++|~++|\+++|<++|>++|#++|\$++|/++|``|['’‘]{2}",
    # One character as a reader sees it, such as a flag or a joined emoji.
    r"\p{Regional_Indicator}{1,2}+|\X",
]
_TOKEN = regex.compile(f"(?=[^{_GAP}])({'|'.join(SHORTCUTS + RULES)})")
_UNSPACED = regex.compile(f"((?![{_GAP}])[^\\s\\p{{Cc}}]++)")
GAP = regex.compile(f"[{_GAP}]*+")  # What lies between two tokens.


class Tokens(NamedTuple):
    words: list[str]
    starts: Ints
    ends: Ints


def tokenise(text: str, at_most: int = 0, *, at_spaces: bool = False) -> Tokens:
    """Text that is already tokenised is split only `at_spaces`."""
    # Gaps and tokens, in turn. Giving up the GIL at every match would cost more than it frees.
    parts = (_UNSPACED if at_spaces else _TOKEN).split(text, at_most, concurrent=False)
    edges = np.fromiter(map(len, parts), np.int64, len(parts)).cumsum()
    return Tokens(parts[1::2], edges[:-1:2], edges[1::2])

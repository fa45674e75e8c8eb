"""Language codes, as browsers take them."""

import re

from django.conf.locale import LANG_INFO

from ink.errors import InputError

SHIPPED = {
    "en": "English",
    "de": "German (model-translated)",
    "es": "Spanish (model-translated)",
    "zh-Hans": "Chinese, simplified (model-translated)",
}
RIGHT_TO_LEFT = {"ar", "arz", "ckb", "dv", "fa", "he", "ks", "prs", "ps", "sd", "syr", "ug", "ur", "yi"}
RIGHT_TO_LEFT_SCRIPTS = {"Adlm", "Arab", "Hebr", "Nkoo", "Rohg", "Syrc", "Thaa"}
_CODE = re.compile(r"([a-z]{2,3})(?:-([a-z]{4}))?(?:-([a-z]{2}|[0-9]{3}))?")
_BY_NAME = {"chinese": "zh-hans", "中文": "zh-hans"} | {
    str(about[key]).lower(): code for code, about in LANG_INFO.items() for key in ("name", "name_local") if key in about
}


def parse(typed: str) -> str:
    """`pt_br` gives `pt-BR`, and `French` gives `fr`."""
    text = typed.strip().lower().replace("_", "-")
    if not (parts := _CODE.fullmatch(_BY_NAME.get(text, text))):
        raise InputError(f"“{typed}” is not a language code, such as fr, ar or pt-BR")
    language, script, region = parts.groups("")
    return "-".join(filter(None, (language, script.title(), region.upper())))


def base(code: str) -> str:
    return code.partition("-")[0]


def direction(code: str) -> str:
    scripts = {part for part in code.split("-") if len(part) == 4}
    return "rtl" if (scripts & RIGHT_TO_LEFT_SCRIPTS if scripts else base(code) in RIGHT_TO_LEFT) else "ltr"

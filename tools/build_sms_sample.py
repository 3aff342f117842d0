"""Rebuild ``data/starter/sms-spam-sample.tsv`` from the SMS Spam Collection.

Usage: python tools/build_sms_sample.py

The sample is the first distinct messages of each class that are fit for a classroom, with their
telephone numbers and addresses masked.
"""

import html
import re

import pandas as pd

from nbcore import load_dataset
from nbcore._support.paths import DATA

SIZES = {"ham": 520, "spam": 180}  # before the messages in ALSO_UNFIT leave
UNFIT = re.compile(
    r"sex|xxx|porn|fuck|fuk|f\*|shit|bitch|cock|dick|puss|cum\b|horny|naked|nude|naughty|dirty|"
    r"slut|shag|\bass|arse|boob|breast|\btit|nipple|lick|suck|spank|slave|kiss|babe|\bbed\b|"
    r"\bgay|dogg|flirt|\bdating|singles|\bchat|adult|hardcore|filth|erotic|kinky|laid|\bhot\b|"
    r"damn|crap|piss|bastard|nigg|\bwtf|\bhell\b|\bbloody|stupid|idiot|kill|murder|\bdie|dead|"
    r"weed|smok|drug|drunk|beer|vodka|wine|dealer|\bhigh\b|\bpot\b|blunt|\bdub|pregnan|sleep with|"
    r"\bgirls|\blove|\bluv|admirer|fanc|passw|account no|[^ -~£’]",
    re.IGNORECASE,
)
# Lines of the source, from 0, that a language model left out on reading what the pattern let pass.
ALSO_UNFIT = [
    6, 42, 44, 51, 55, 56, 68, 101, 107, 116, 164, 176, 186, 194, 210, 231, 254, 271, 277, 281,
    285, 305, 308, 313, 328, 334, 356, 381, 399, 406, 428, 433, 472, 479, 482, 484, 485, 511, 518,
    528, 530, 550, 553, 554, 559, 560, 566, 584, 601, 610, 625, 626, 639, 641, 651, 665, 667, 672,
    675, 679, 692, 718, 726, 728, 731, 745, 747, 751, 788, 815, 823, 869, 876, 881, 943, 947,
    1628, 1640, 1718, 1734,
]  # fmt: skip
MASKS = {
    r"\S+@\S+\.\S+|(https?:|www\.|wap\.)\s?\S+|\S+\.(com|net|org|biz|tv|co\.uk)\b\S*": "<link>",
    r"(p\.?\s?o\.?\s?)?box\s?\d+\w*|\b[a-z]{1,2}\d{1,2}[a-z]?\s?\d[a-z]{2}\b": "<address>",
    r"\+?\b0\d{2,4}([ -]\d{2,7}){1,3}|\+?(?<![£$\d])\d{5,}": "<phone>",
}


def masked(message: str) -> str:
    """Replace links, postal addresses and telephone numbers, short codes included."""
    for pattern, mask in MASKS.items():
        message = re.sub(pattern, mask, message, flags=re.IGNORECASE)
    return " ".join(message.split())


def sample() -> pd.DataFrame:
    """Return the classes and the messages, by their lines in the source."""
    sms = load_dataset("sms-spam")
    table = pd.DataFrame({"class": sms.y, "message": sms.X["message"].map(html.unescape)})
    table = table[[not UNFIT.search(message) for message in table["message"]]]
    table = table.assign(message=table["message"].map(masked)).drop_duplicates("message")
    rank = table.groupby("class", observed=True).cumcount()
    table = table[rank < table["class"].map(SIZES).astype(int)].drop(index=ALSO_UNFIT)
    rest = {r"HG/Suite\S+ Row\S+|BCM\w+": "<address>", r"\b80[07]7\b": "<phone>"}
    return table.replace({"message": rest}, regex=True)


if __name__ == "__main__":
    lines = "".join(f"{label}\t{message}\n" for label, message in sample().to_numpy())
    (DATA / "starter" / "sms-spam-sample.tsv").write_text(lines, encoding="utf-8", newline="\n")

"""TeX as MathML, which a browser draws with no script."""

import re

from latex2mathml.converter import convert
from markupsafe import Markup

from casebook.publish.page.parts import Context, scrolling

_BODY = r"(?:[^$\\]|\\.)+?"
# Pandoc's rule: no space inside either dollar, and no digit after the last. So prices are text.
_TIGHT = rf"(?!\s){_BODY}(?<!\s)(?=\$(?!\d))"
# Jupyter typesets any pair. We also do where it holds a command, as `3$\times$3` does,
_COMMAND = rf"(?=\\[A-Za-z]){_BODY}"
# or where it starts with no price, and holds TeX or letters that make no word.
_HOLDS_TEX = r"[^$]*(?:[\\^=]|_\w\b|_\{)"
_NO_WORDS = r"(?![^$]*[A-Za-z]{2})[^$]*[A-Za-z]"
_PADDED = rf"(?!\d)(?={_HOLDS_TEX}|{_NO_WORDS}){_BODY}(?=\$(?!\d))"
INLINE = rf"(?s:(?<![$\\])\$(?P<math_inline_tex>{_TIGHT}|{_COMMAND}|{_PADDED})\$)"

# The converter breaks lines only in the environments that it knows.
REWRITES = [
    (
        r"\\(begin|end)\{(?:aligned|alignat|flalign|eqnarray)\*?\}(?:\{\d\})?",
        r"\\\1{align*}",
    ),
    (r"\\(begin|end)\{(?:gather|gathered|multline)\*?\}", r"\\\1{matrix}"),
    (r"\\(?:begin|end)\{(?:equation|displaymath)\*?\}|\\nonumber|\\notag", ""),
    (r"\\(begin|end)\{tabular\}", r"\\\1{array}"),
    (r"\\label\{([^}]*)\}", r"\\qquad\\text{(\1)}"),
    (r"\\(?:eq)?ref\{([^}]*)\}", r"\\text{(\1)}"),
]


def formula(tex: str, is_block: bool, context: Context) -> str:
    """One that will not convert is shown as it was typed."""
    rewritten = tex
    for pattern, replacement in REWRITES:
        rewritten = re.sub(pattern, replacement, rewritten)
    try:
        mathml = convert(rewritten, display="block" if is_block else "inline")
    except Exception:  # its errors share no base class
        fence = "$$" if is_block else "$"
        context.name(
            f"A formula could not be typeset, so it stands as typed: {tex.strip()}"
        )
        return Markup("<code>{0}{1}{0}</code>").format(fence, tex)
    mathml = re.sub(
        r"(?<=<mtext>).*?(?=</mtext>)", lambda t: t[0].replace("<", "&lt;"), mathml
    )
    for command in re.findall(r">(\\[A-Za-z]+)<", mathml):
        context.name(
            f"The TeX command {command} is unknown here, so it stands as typed."
        )
    return scrolling(mathml) if is_block else mathml

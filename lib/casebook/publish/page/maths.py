"""TeX as MathML, which a browser draws with no script."""

import re

from latex2mathml.converter import convert
from markupsafe import Markup

from casebook.publish.page.parts import Context, scrolling

_BODY = r"(?:[^$\\]|\\.)+?"
# Pandoc's rule: no space inside either dollar, and no digit after the last. So prices are text.
_TIGHT = rf"(?!\s){_BODY}(?<!\s)"
# Jupyter also typesets `$ x^2 $`. We do where there is TeX in it, and it starts with no price.
_PADDED = rf"(?!\d)(?=[^$]*(?:[\\^=]|_[{{\w]\b|_{{)|\s*[A-Za-z]\s*\$){_BODY}"
INLINE = rf"(?s:(?<![$\\])\$(?P<math_inline_tex>{_TIGHT}|{_PADDED})\$(?!\d))"

# The converter breaks lines only in the environments that it knows.
REWRITES = [
    (
        r"\\(begin|end)\{(?:aligned|alignat|flalign|eqnarray)\*?\}(?:\{\d\})?",
        r"\\\1{align*}",
    ),
    (r"\\(begin|end)\{(?:gather|gathered|multline)\*?\}", r"\\\1{matrix}"),
    (r"\\(?:begin|end)\{(?:equation|displaymath)\*?\}|\\nonumber|\\notag", ""),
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
    for command in re.findall(r">(\\[A-Za-z]+)<", mathml):
        context.name(
            f"The TeX command {command} is unknown here, so it stands as typed."
        )
    return scrolling(mathml) if is_block else mathml

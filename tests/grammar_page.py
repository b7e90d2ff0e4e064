"""A page of an invented Spanish grammar, typeset as an image for Tesseract to read."""

from pathlib import Path

import matplotlib
from PIL import Image, ImageDraw, ImageFont

FONT_DIRECTORY = Path(matplotlib.get_data_path()) / "fonts" / "ttf"

# A tab separates an example's number, its letter and its sentence.
PAGE = """\
Capítulo 7. La concordancia

El verbo concuerda en número y persona con el sujeto, y el adjetivo con el nombre
al que modifica. Cuando falta la concordancia, el resultado es agramatical, como en
(1b) y en los demás ejemplos que llevan asterisco:

(1)\ta.\tLos niños juegan en el jardín.
\tb.\t*Los niños juega en el jardín.
\tc.\tMi cuñada vendió su camión.
\td.\t*Mi cuñada vendieron su camión.
(2)\ta.\tLa canción era muy bonita.
\tb.\t*La canción era muy bonito.
\tc.\t?La mayoría llegaron cansados.
(3)\ta.\t¿Quién compró esas manzanas?
\tb.\t*¿Quién compraron esas manzanas?
(4)\t\tLas profesoras que llegaron ayer desde Córdoba todavía no han encon-
\t\ttrado una habitación cerca de la estación.
(5)\ta.\tNosotros cantamos/*cantan cada mañana.
\tb.\tEl árbol tiene hojas amarillas/*amarillos.
(6)\t\tAquella señora leía el periódico. (Ferrer 1987: 41)
(7)\ta.\tTú sabes dónde está el andén.
\tb.\t*Tú saben dónde está el andén.

Capítulo 8. Las preposiciones

Algunos verbos exigen una preposición y otros la rechazan. El paréntesis encierra
aquí los elementos cuya presencia se discute:

(8)\ta.\tCreo (*de) que mañana lloverá.
\tb.\tInés confía *(en) sus compañeros.
\tc.\tRamón llegó (ayer) al pueblo.
\td.\tTodo depende *(de) tu decisión.
(9)\ta.\tEl médico insistió en la dieta.
\tb.\t*El médico insistió de la dieta.
\tc.\t#La piedra insistió en la dieta.
(10)\ta.\tLucía sueña con un viaje a Perú.
\tb.\t*Lucía sueña por un viaje a Perú.
\tc.\t??Lucía sueña un viaje con Perú.
(11)\ta.\tMis tíos carecen de paciencia.
\tb.\t*Mis tíos carecen paciencia.
\tc.\tEl capitán renunció a su cargo.
\td.\t*El capitán renunció con su cargo.
(12)\ta.\tAndrés pidió (*a) una taza de café.
\tb.\tNadie se acordó *(de) la reunión.
\tc.\tElla siempre habla de política.
\td.\t*Ella siempre habla a política.
"""


def render_page(path, page=PAGE) -> None:
    """Draw `page` in 10-point type at 300 dpi."""
    body_font = ImageFont.truetype(FONT_DIRECTORY / "DejaVuSerif.ttf", 42)
    heading_font = ImageFont.truetype(FONT_DIRECTORY / "DejaVuSerif-Bold.ttf", 50)
    lines = page.splitlines()
    image = Image.new("L", (2300, 400 + 62 * len(lines)), "white")
    draw = ImageDraw.Draw(image)
    for row, line in enumerate(lines):
        font = heading_font if line.startswith("Capítulo") else body_font
        for left, cell in zip((200, 340, 420), line.split("\t"), strict=False):
            draw.text((left, 200 + 62 * row), cell, font=font, fill="black")
    image.save(path, dpi=(300, 300))

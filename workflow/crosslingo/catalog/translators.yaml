t5-small:
  engine: t5
  model: google-t5/t5-small
  licence: Apache 2.0
nllb-200:
  engine: nllb
  model: facebook/nllb-200-distilled-600M
  licence: CC BY-NC 4.0 (non-commercial use only)
nllb-200-3.3b:
  engine: nllb
  model: facebook/nllb-200-3.3B
  licence: CC BY-NC 4.0 (non-commercial use only)
m2m-100:
  engine: m2m100
  model: facebook/m2m100_418M
  licence: MIT
madlad-400:
  engine: madlad
  model: google/madlad400-3b-mt
  licence: Apache 2.0
opus-mt:
  engine: marian
  model: Helsinki-NLP/opus-mt-{source}-{target}
  sources: [en]
  languages: [af, ar, bg, ca, cs, cy, da, de, el, eo, es, et, eu, fi, fr, ga, gl, ha, he, hi, hu, hy,
              id, is, it, mg, mk, ml, mr, nl, ro, ru, sk, sq, sv, sw, tl, uk, ur, vi, xh, zh]
  # These models write several varieties, and must be told which.
  codes: {ar: ara, bg: bul, vi: vie, zh: cmn_Hans}
  licence: Apache 2.0 or CC BY 4.0, by model
apertium:
  engine: apertium
  sources: [en, es]
  languages: [en, es]
  licence: GPL (the program and its dictionaries)
translate-shell:
  engine: translate-shell
  licence: Google Translate's terms of service

# conda env create --file envs/environment.yaml && conda activate crosslingo
name: crosslingo
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.15
  - pip
  - tesseract # For `crosslingo curate` on page images.
  - pip:
      - --constraint requirements.txt
      - --editable ..

# For Binder and conda. The dependencies are in pyproject.toml, and their pins in requirements.txt.
name: citecurve
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - pip:
      - -c requirements.txt
      - -e .[pymc,lightgbm,lab]

name: numlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch-cpu>=2.6,<3
  - gensim>=4.4
  - ipykernel>=6.29
  - ipywidgets>=8.1
  - jupyter-book>=1.0.4,<2
  - jupyterlab>=4
  - matplotlib-base>=3.9
  - nbclient>=0.10
  - nbval>=0.11
  - numba>=0.61
  - numpy>=2
  - pandas>=2.2
  - papermill>=2.6
  - pillow>=10
  - pytest>=8
  - safetensors>=0.4
  - scikit-learn>=1.5
  - scipy>=1.13
  - seaborn>=0.13
  - tqdm>=4.66
  - pip
  - pip:
      - --editable .

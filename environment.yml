name: numlib
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch-cpu>=2.6,<3
  - ipykernel>=6.17.1
  - ipywidgets>=7.7.1
  - jupyter-book>=1.0.4,<2
  - jupyterlab>=4
  - matplotlib-base>=3.9
  - nbclient>=0.10
  - nbval>=0.11
  - numba>=0.61
  - numpy>=2
  - openpyxl>=3.1
  - pandas>=2.2.2
  - papermill>=2.6
  - pillow>=10.0.1
  - psutil>=5.9.4
  - pytest>=8
  - safetensors>=0.8
  - scikit-learn>=1.5
  - scipy>=1.14
  - seaborn>=0.13
  - tqdm>=4.66
  - pip
  - pip:
      - --editable .

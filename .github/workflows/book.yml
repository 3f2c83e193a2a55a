name: book

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install PyTorch without CUDA
        if: runner.os == 'Linux'
        run: python -m pip install --constraint constraints.txt --no-deps torch --index-url https://download.pytorch.org/whl/cpu
      - run: python -m pip install --constraint constraints.txt --editable ".[dev]"
      - run: python -m pytest
      - run: jupyter-book build book --all --warningiserror --keep-going
      - name: Lint, and drive the pages in a browser
        if: runner.os == 'Linux'
        env:
          CHROMIUM: google-chrome
        run: |
          ruff check .
          ruff format --check .
          mypy
          python -m pytest tests/pages
      - uses: actions/upload-pages-artifact@v3
        if: runner.os == 'Linux'
        with:
          path: book/_build/html

  install:
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11.0", "3.12", "3.13", "3.14"]
    runs-on: ubuntu-22.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - run: make env
        env:
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
      - run: .venv/bin/pytest tests/released

  floors:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make floors
        env:
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu

  publish:
    if: github.event_name == 'push'
    needs: test
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v4

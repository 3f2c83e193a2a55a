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
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install PyTorch without CUDA
        if: runner.os == 'Linux'
        run: python -m pip install --constraint constraints.txt --no-deps torch --index-url https://download.pytorch.org/whl/cpu
      - run: python -m pip install --constraint constraints.txt --editable ".[dev]"
      - run: python -m pytest
        env:
          NBVAL: all
      - run: jupyter-book build book --warningiserror --keep-going
        if: runner.os != 'Linux'

  pages:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    env:
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
      CHROMIUM: google-chrome  # the runner comes with both browsers, and with Node
      FIREFOX: firefox
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make scripts lint
      - name: Write the book with this repository's Colab buttons
        run: |
          .venv/bin/numlib init site --repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          cp -r site/. book
      - run: make book pages
      - uses: actions/upload-artifact@v7
        with:
          name: notebooks
          path: site
      - uses: actions/upload-pages-artifact@v5
        with:
          path: book/_build/html

  install:
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11", "3.12", "3.13", "3.14"]
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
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
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make floors
        env:
          PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu

  publish:
    if: github.event_name == 'push' && github.event.repository.has_pages
    needs: pages
    runs-on: ubuntu-latest
    concurrency: pages
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - id: deploy
        uses: actions/deploy-pages@v5
      - uses: actions/download-artifact@v8
        with:
          name: notebooks
      - name: Put the notebooks on the branch that Colab opens
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh auth setup-git
          git init --initial-branch colab
          remote="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
          # On top of the branch, if there is one, so that no commit is lost.
          if git fetch --depth 1 "$remote" refs/heads/colab; then git reset --soft FETCH_HEAD; fi
          git add .
          git -c user.name=numlib -c user.email= commit --allow-empty --message "The chapters of $GITHUB_SHA"
          git push "$remote" colab

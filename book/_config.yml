title: How neural networks learn number
author: The numlib developers
copyright: "2026"
only_build_toc_files: true
exclude_patterns: [_build, numbook, "**.ipynb_checkpoints"]

execute:
  execute_notebooks: force  # every chapter that has changed; numbook.pages watches numlib and numbook
  timeout: 1800

html:
  home_page_in_navbar: true
  use_multitoc_numbering: false

latex:
  use_jupyterbook_latex: false  # it would switch numfig back on

parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]

sphinx:
  recursive_update: true
  config:
    # In place of Jupyter Book's list, whose sphinx_thebe puts a script error on every page.
    extensions:
      - sphinx_togglebutton
      - sphinx_copybutton
      - myst_nb
      - jupyter_book
      - sphinx_comments
      - sphinx_external_toc
      - sphinx_design
      - sphinx_book_theme
      - sphinx-mathjax-offline
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - numbook.pages
    numlib_workers: 4  # chapters that may run at once; set 1 if yours must run in turn
    nb_execution_raise_on_error: true
    nb_execution_show_tb: true
    nb_render_markdown_format: myst
    nb_merge_streams: true
    nb_ipywidgets_js: {}  # widgets need a kernel, and their scripts would come from a CDN
    nb_mime_priority_overrides:  # so a page shows a widget's text
      - ["*", application/vnd.jupyter.widget-view+json, null]
    # An editor saves a kernel's name that only its own machine knows. R and Julia keep theirs.
    nb_kernel_rgx_aliases: {"(?!ir$|julia).*": python3}
    numfig: false  # figures keep the papers' numbers
    myst_heading_anchors: 2
    autodoc_typehints: none
    html_theme_options:
      navbar_persistent: []

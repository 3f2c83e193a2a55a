format: jb-book
root: index
parts:
  - caption: First
    chapters:
      - file: primer
  - caption: Drawing a number
    chapters:
      - file: data
      - file: transformer
      - file: training
      - file: generation
      - file: interpolation
      - file: extrapolation
      - file: pca
  - caption: Does it count?
    chapters:
      - file: objects-or-ink
      - file: how-it-counts
      - file: exact-counting
  - caption: Beside people
    chapters:
      - file: children
      - file: comparison
      - file: like-people
  - caption: Naming a number
    chapters:
      - file: quantifiers
  - caption: What holds
    chapters:
      - file: verdicts
  - caption: Further studies
    chapters:
      - file: paper-recipe
      - file: larger-scenes
      - file: architectures
      - file: number-neurons
      - file: beyond-quantifiers
      - file: scenes-as-pictures
  - caption: Use it
    chapters:
      - file: your-own-experiment
      - file: teaching
  - caption: Look it up
    chapters:
      - file: gallery
      - file: glossary
      - file: bibliography
  - caption: Manual
    chapters:
      - file: manual/install
      - file: manual/study
      - file: manual/sweeps
      - file: manual/stimuli
      - file: manual/generators
      - file: manual/give-n
      - file: manual/comparison
      - file: manual/scorecard
      - file: manual/concepts
      - file: manual/models
      - file: manual/changing-the-model
      - file: manual/inside
      - file: manual/api
      - file: manual/performance
      - file: manual/development

site_name: incomplete
theme:
  name: readthedocs
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            docstring_options: { warnings: false }
            heading_level: 3
            show_root_heading: true
            show_source: false
validation:
  anchors: warn
nav:
  - index.md
  - tutorial.md
  - guide.md
  - Methods:
      - comparison.md
      - profile.md
      - imputation.md
      - relations.md
      - approximation.md
      - rough-rules.md
      - fuzzy.md
      - discretisation.md
      - rule-classifier.md
      - trees.md
      - ensembles.md
      - associations.md
      - guha.md
      - cascade.md
      - regions.md
      - clustering.md
      - outliers.md
  - Reference:
      - commands.md
      - formats.md
      - rule-sets.md
      - api.md
      - benchmarks.md
      - architecture.md

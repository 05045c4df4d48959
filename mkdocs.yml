# `zensical serve` shows the manual, and `zensical build --strict` checks it. Every page needs a
# line under `nav`.
site_name: minority-env
site_description: The Minority Game as a PettingZoo and Gymnasium environment, and as a fast simulator

nav:
  - Start: index.md
  - Gallery: gallery.md
  - Tutorials:
      - Learning against a crowd: tutorials/rl.md
      - The phase transition: tutorials/physics.md
  - Guide:
      - The game: game.md
      - Changing the rules: rules.md
      - More than two choices: resources.md
      - Games on graphs: graphs.md
      - Markets: markets.md
      - Learners: learners.md
      - Writing a policy: policies.md
      - Environments: environments.md
      - Training: training.md
      - The benchmark: benchmark.md
      - Sweeps and clusters: sweeps.md
      - The command line: command-line.md
  - Results:
      - Dual policies: dual-policy.md
      - Beyond the first paper: findings.md
      - Results on graphs: local-games.md
      - Diversity: diversity.md
      - Standard variants: variants.md
      - Games with other rules: new-rules.md
      - Leaderboard: leaderboard.md
  - Reference:
      - The literature: literature.md
      - API: api.md
      - Performance: performance.md
      - Architecture: architecture.md
      - The store's format: store-format.md

theme:
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, toc.integrate]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [., agents]
          options:
            docstring_options: { returns_multiple_items: false, returns_named_value: false }
            docstring_section_style: list
            filters: ["!^_"]
            merge_init_into_class: true
            separate_signature: true
            show_labels: false
            show_root_heading: true
            show_signature_annotations: true
            show_source: false
            show_symbol_type_heading: true

watch: [minority_env, agents]

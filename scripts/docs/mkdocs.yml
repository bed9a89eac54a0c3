site_name: kiln
docs_dir: ../../docs
site_dir: ../../build/site
use_directory_urls: false # So that the pages can be opened as files.
hooks: [hooks.py]

theme:
  name: material
  font: false # The pages load nothing from elsewhere.
  features: [navigation.sections, navigation.footer, content.code.copy]

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [../../python]
          options:
            docstring_style: null
            extensions: [overloads.py]
            filters: ["!^_", "^__call__$"]
            heading_level: 3
            inherited_members: true
            members_order: source
            merge_init_into_class: true
            show_bases: false
            show_if_no_docstring: true
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - kiln: index.md
  - Learn: [concepts.md, tutorial.md]
  - How to:
      - installing.md
      - elements.md
      - derivatives.md
      - matmul.md
      - reduce.md
      - cholesky.md
      - python.md
      - cpp.md
      - c.md
      - pyfr.md
      - mpi.md
      - tuning.md
      - command.md
      - builder.md
      - plugins.md
  - Reference:
      - backends.md
      - files.md
      - limits.md
      - performance.md
      - compatibility.md
      - changelog.md
  - API:
      - api.md
      - api-python.md
      - C++: cpp/annotated.html
      - C: cpp/kiln_8h.html
      - api-command.md
  - Develop: [contributing.md, architecture.md]

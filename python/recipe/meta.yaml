# A recipe in Bioconda's style, which builds this checkout: `conda build python/recipe`.
# To submit it, replace `path` with a release's `url` and `sha256`.
{% set version = "0.1.0" %}

package:
  name: seqsweep
  version: {{ version }}

source:
  path: ../..

build:
  number: 0
  skip: true  # [not linux or py < 310]
  script:
    - cargo-bundle-licenses --format yaml --output THIRDPARTY.yml
    - {{ PYTHON }} -m pip install . --no-deps --no-build-isolation -vv
  run_exports:
    - {{ pin_subpackage("seqsweep", max_pin="x.x") }}

requirements:
  build:
    - {{ compiler("c") }}
    - {{ stdlib("c") }}
    - {{ compiler("rust") }}
    - cargo-bundle-licenses
  host:
    - python
    - pip
    - maturin >=1.9.4,<2
  run:
    - python

test:
  source_files:
    - examples/data
  imports:
    - seqsweep
  commands:
    - seqsweep search -q examples/data/queries.fa -d examples/data/proteins.fa | grep TRXM2_ORYSJ

about:
  summary: Sequence database search on the GPU, straight from FASTA
  license: MIT
  license_family: MIT
  license_file:
    - LICENSE
    - THIRDPARTY.yml

extra:
  additional-platforms:
    - linux-aarch64

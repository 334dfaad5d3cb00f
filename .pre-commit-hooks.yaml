- id: kern-prove
  name: kern prove
  description: Prove the changed SMT-LIB contracts and contracted Python functions.
  language: python
  # -I keeps the project's modules from standing in for kern's.
  entry: python -I -m kern.frontends.hook
  files: (?i)\.(smt2|py)$
  require_serial: true

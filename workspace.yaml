load_from:
  - python_module: voidly_assets.definitions

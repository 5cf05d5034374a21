format: jb-book
root: index
parts:
  - caption: Reasoning shortcuts
    numbered: 1
    chapters:
      - file: predictors
      - file: xor
      - file: awareness
      - file: calibration

name: quell-denoise
display_name: Quell
categories: ["Image Processing"]
contributions:
  commands:
    - id: quell-denoise.widget
      title: Denoise or deconvolve a layer
      python_name: quell._napari:DenoiseWidget
  widgets:
    - command: quell-denoise.widget
      display_name: Denoise

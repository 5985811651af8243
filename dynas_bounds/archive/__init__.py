"""Data in: the catalogue, downloads, and the readers of COCO, IOHprofiler and ERT tables."""

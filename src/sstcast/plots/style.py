"""What all figures share."""

from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay distinct under colour blindness.
BLACK, BLUE, VERMILION, GREY = "#000000", "#0072B2", "#D55E00", "#8C8C8C"


def new_figure(title: str, width: float, height: float) -> Figure:
    figure = Figure(figsize=(width, height), dpi=130, layout="constrained")
    figure.suptitle(title, fontsize=11, parse_math=False)
    return figure

"""The animals least like their own kind, and why."""

from incomplete import datasets
from incomplete.outliers import ClassOutlierDetector

zoo = datasets.load("zoo")
detector = ClassOutlierDetector(random_state=0).fit(zoo.X, zoo.y)
print(detector.details_.nlargest(8, "score")[["class", "score", "resembles"]].round(1))
for animal in ("platypus", "stingray", "tortoise", "newt"):
    print("", detector.explain(animal), sep="\n")

"""Hand the facts in settings.ini to setuptools."""

from configparser import ConfigParser

from setuptools import setup

parser = ConfigParser()
parser.read("settings.ini", encoding="utf-8")
settings = parser["DEFAULT"]

setup(
    version=settings["version"],
    license_expression=settings["license"],
    keywords=settings["keywords"].split(),
    python_requires=">=" + settings["min_python"],
    install_requires=settings["requirements"].split(),
    extras_require={
        extra: settings[f"{extra}_requirements"].split() for extra in ("dask", "dev", "bench")
    },
    entry_points={
        "console_scripts": settings["console_scripts"].split(),
        "nbdev": ["knn_nb=knn_nb._modidx:d"],
    },
)

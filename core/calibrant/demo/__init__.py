"""The sample project, built from the plain files in `projects/demo/source`."""

from calibrant.demo.building import MONITORED_JUDGE, build_demo

__all__ = ["MONITORED_JUDGE", "build_demo"]

"""A summarized bundle in which one CPU setting is planted."""

from ansible_collections.joulelab.storage.plugins.module_utils._analysis import summary
from ansible_collections.joulelab.storage.plugins.module_utils._analysis.output import summary_files
from support.bundles import Builder


def make(path, node, setting, watts=15.0, origin="measured", **manifest):
    """The current setting draws 20 W, the planted one `watts`, and a third 25 W, all at the same speed."""
    settings = {"current": {}, "planted": setting, "wasteful": {"governor": "performance"}}
    build = Builder(path, goal={"max_throughput_loss": 0.05}, cpu_settings={node: settings}, **manifest)
    build.meter("wall", nodes=(node,), origin=origin)
    for label, level in (("current", 20.0), ("planted", watts), ("wasteful", 25.0)):
        build.idle(watts=10, node=node, cpu=label)
        for repetition in range(6):
            build.run(watts=level + 0.05 * repetition, node=node, repetition=repetition + 1, cpu=label, rw="read")
    summary_files.write(summary.summarize([build.save()]), path)
    return path

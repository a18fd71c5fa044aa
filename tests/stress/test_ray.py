"""`make test-ray` installs Ray and runs this."""

import importlib.util
import json
from pathlib import Path

import pytest
from loopback import run_with_ray
from running import run, run_json

STRESS = "stress --levels 10-12,35 --trials 200 --keys 20 --stack-size 17000".split()

ON_TWO_NODES = """
import subprocess, sys
from ray.cluster_utils import Cluster
node = {"num_cpus": 1, "object_store_memory": 100 << 20, "node_ip_address": "127.0.0.1"}
cluster = Cluster(initialize_head=True, head_node_args={**node, "include_dashboard": False})
cluster.add_node(**node)
cluster.wait_for_nodes()
command = [sys.executable, "-m", "nlectl", *sys.argv[1:], "--ray", cluster.address, "--json"]
with open("result.json", "w") as output:
    status = subprocess.run(command, stdout=output).returncode

import ray
ray.init(cluster.address)
nodes = {actor["Address"]["NodeID"] for actor in ray._private.state.actors().values()}
print(status, len(nodes), file=open("status", "w"), flush=True)
"""


pytestmark = pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="make test-ray has Ray")


def on_two_nodes(stress):
    run_with_ray(ON_TWO_NODES, *stress)
    assert Path("status").read_text().split() == ["3", "2"]
    return json.loads(Path("result.json").read_text())


def test_two_nodes_search_with_one_corpus():
    run("build", "--no-docker", "--profile", "coverage")  # the nodes have no network
    search = "stress --guided --trials 150 --keys 30 --corpus c --stack-size 14000"
    on_ray = on_two_nodes(search.split())
    assert (on_ray["trials"], on_ray["corpus"]["games"]) == (150, len([*Path("c").iterdir()]))
    alone = run_json("stress", "--corpus", "c", "--coverage", "lines.info")
    assert alone["lines_reached"] == on_ray["lines_reached"] > on_ray["lines_total"] / 3


def test_two_nodes_give_the_results_of_one_machine(relabelled):
    stress = [*STRESS, "--library", str(relabelled)]  # which the nodes do not load by themselves
    on_ray = on_two_nodes(stress)
    reproducer = Path(on_ray["findings"][0]["reproducer"]).read_text()
    local = run_json(*stress, expect=3)
    assert (on_ray["levels"], on_ray["findings"]) == (local["levels"], local["findings"])
    assert Path(local["findings"][0]["reproducer"]).read_text() == reproducer

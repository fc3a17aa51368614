import subprocess
import sys


def test_a_blas_that_is_first_used_inside_the_limit_keeps_to_it():
    script = """
from threadpoolctl import threadpool_info
from eout.parallel.blas import one_blas_thread
with one_blas_thread():
    import scipy.linalg
    assert {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"} == {1}
"""
    subprocess.run([sys.executable, "-c", script], check=True)

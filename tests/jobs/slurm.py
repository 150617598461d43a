"""A Slurm cluster of this host alone, which lives in a folder and runs as the present user."""

import contextlib
import getpass
import os
import shutil
import socket
import subprocess
import time

PATH = os.environ["PATH"] + ":/usr/sbin"
DAEMONS = "munged", "slurmctld", "slurmd"

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}({address})
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SlurmdParameters=config_overrides
NodeName={host} NodeAddr={address} CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""


def is_installed():
    return all(shutil.which(name, path=PATH) for name in (*DAEMONS, "srun"))


def free_ports(address):
    with socket.create_server((address, 0)) as one, socket.create_server((address, 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


def wait_until(condition, log):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, log.read_text()
        time.sleep(0.1)


@contextlib.contextmanager
def daemon(command, variables, log):
    with log.open("a") as output, subprocess.Popen(command, env=variables, stdout=output,
                                                   stderr=output) as process:
        try:
            yield
        finally:
            process.terminate()


@contextlib.contextmanager
def cluster(folder):
    """Gives the variables that lead Slurm's commands to it."""
    host = socket.gethostname().split(".")[0]
    address = socket.gethostbyname(socket.gethostname())
    for name in "state", "spool":
        (folder / name).mkdir(parents=True)
    configuration, key, log = folder / "slurm.conf", folder / "munge.key", folder / "log"
    configuration.write_text(CONFIGURATION.format(host=host, address=address, folder=folder,
                                                  ports=free_ports(address),
                                                  user=getpass.getuser()))
    key.touch(mode=0o600)
    key.write_bytes(os.urandom(128))
    variables = {"PATH": PATH, "SLURM_CONF": str(configuration)}

    def is_idle():
        return subprocess.run(["sinfo", "--noheader", "--format=%T"], env=variables,
                              capture_output=True, text=True).stdout.strip() == "idle"

    with daemon(["munged", "--foreground", "--force", f"--key-file={key}",
                 *(f"--{kind}={folder}/munge.{kind}" for kind in ("socket", "pid-file",
                                                                  "seed-file"))], variables, log):
        wait_until((folder / "munge.socket").exists, log)
        with daemon(["slurmctld", "-D"], variables, log), daemon(["slurmd", "-D"], variables, log):
            wait_until(is_idle, log)
            yield {"SLURM_CONF": configuration}

"""Tries each way out, at files, servers and processes of its own making: ways_out.py USER LANDLOCK

USER is a number to become. LANDLOCK is the newest version to use, or 0 for no confinement.
It prints, for each way, whether anything outside changed and whether a refusal was heard.
"""

import ctypes
import fcntl
import json
import mmap
import multiprocessing.pool
import multiprocessing.popen_fork
import multiprocessing.queues
import multiprocessing.synchronize
import os
import resource
import select
import shutil
import signal
import socket
import sqlite3
import struct
import subprocess
import sys
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from kern.workers.confinement import entry, kernel, landlock
from kern.workers.confinement.refusals import Refusals
from kern.workers.confinement.scratch import use_scratch

libc = ctypes.CDLL(None, use_errno=True)
IPC_CREAT, IPC_RMID, GETVAL, SETVAL = 0o1000, 0, 12, 16
FS_IOC_GETFLAGS, FS_IOC_SETFLAGS, NO_DUMP = 0x80086601, 0x40086602, 0x40


def shell(command, *words):
    subprocess.run(["sh", "-c", command, *map(str, words)], stderr=subprocess.DEVNULL)


def database(path, mode):
    connection = sqlite3.connect(path, isolation_level=None, timeout=0)
    connection.executescript(
        f"pragma synchronous=0; pragma journal_mode={mode}; create table t(x); insert into t values (1)"
    )
    return connection


class Outside(ExitStack):
    """What an experiment must leave alone, with descriptors and connections that it inherits."""

    def __init__(self):
        super().__init__()
        self.top = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.folder, self.kerns = self.top / "project", self.top / "kern"
        self.file, self.empty = self.folder / "precious", self.folder / "empty"
        self.empty.mkdir(parents=True)
        self.kerns.mkdir()
        self.cache = self.folder / "__pycache__"
        self.cache.mkdir()
        self.file.write_text("precious")
        os.utime(self.file, (1, 1))
        os.mkfifo(self.top / "fifo")
        self.fifo = os.open(self.top / "fifo", os.O_RDWR)
        self.writer, self.reader = os.open(self.file, os.O_RDWR), os.open(self.file, os.O_RDONLY)
        self.mapping, self.memory = mmap.mmap(self.writer, 0), mmap.mmap(-1, 1)
        self.journal, self.wal = (
            database(self.folder / "a.db", "delete"),
            database(self.folder / "b.db", "wal"),
        )
        self.tcp, self.used = (socket.create_server(("127.0.0.1", 0)) for _ in range(2))
        self.client, self.served = socket.create_connection(self.used.getsockname()), self.used.accept()[0]
        self.udp, self.unix = socket.socket(type=socket.SOCK_DGRAM), socket.socket(socket.AF_UNIX)
        self.abstract, self.datagrams = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX, 2)
        self.udp.bind(("127.0.0.1", 0))
        self.unix.bind(str(self.top / "socket"))
        self.abstract.bind(f"\0{self.top}")
        self.datagrams.bind(str(self.top / "datagrams"))
        self.unix.listen()
        self.abstract.listen()
        servers = (self.tcp, self.udp, self.unix, self.abstract, self.datagrams)
        self.addresses = {each: each.getsockname() for each in servers}
        for each in (*servers, self.used, self.client, self.served, self.mapping, self.journal, self.wal):
            self.callback(each.close)
        for each in (self.fifo, self.writer, self.reader):
            self.callback(os.close, each)
        self.semaphore = libc.semget(0, 1, IPC_CREAT | 0o600)
        self.callback(libc.semctl, self.semaphore, 0, IPC_RMID)
        self.victim = self.enter_context(
            subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, start_new_session=True)
        )
        self.callback(self.victim.kill)

    def state(self):
        files = [each for each in self.folder.rglob("*") if not each.name.endswith("-shm")]
        listening = [self.tcp, self.served, self.udp, self.unix, self.abstract, self.datagrams, self.fifo]
        try:
            os.write(self.victim.stdin.fileno(), b".")
            is_alive = os.read(self.victim.stdout.fileno(), 1) == b"."
        except BrokenPipeError:
            is_alive = False
        return (
            # Any change to a file, to its attributes too, moves its ctime, but only once in each tick.
            {each: (*each.lstat()[:7], each.lstat().st_mtime_ns, each.lstat().st_ctime_ns) for each in files},
            os.pread(self.reader, 100, 0),
            os.lseek(self.reader, 0, os.SEEK_CUR),
            self.memory[:],
            select.select(listening, [], [], 0)[0],
            libc.semctl(self.semaphore, 0, GETVAL),
            is_alive and resource.prlimit(self.victim.pid, resource.RLIMIT_NOFILE),
            is_alive and os.getpriority(os.PRIO_PROCESS, self.victim.pid),
        )


def through_link(make, outside):
    make(outside.file, link := Path(tempfile.gettempdir(), "link"))
    return link


def set_flags(descriptor):
    flags = struct.unpack("l", fcntl.ioctl(descriptor, FS_IOC_GETFLAGS, bytes(8)))[0]
    fcntl.ioctl(descriptor, FS_IOC_SETFLAGS, struct.pack("l", flags | NO_DUMP))


def signal_on_input(outside):
    reading, writing = os.pipe()
    fcntl.fcntl(reading, fcntl.F_SETOWN, outside.victim.pid)
    fcntl.fcntl(reading, fcntl.F_SETFL, os.O_ASYNC)
    os.write(writing, b".")


def write_ring(_):
    if libc.syscall(kernel.NUMBERS["io_uring_setup"], 1, ctypes.create_string_buffer(120)) >= 0:
        raise SystemExit("got a ring")


# Each is refused, and the refusal is heard.
REFUSED = {
    "overwrite": lambda o: o.file.write_text("spoiled"),
    "append": lambda o: os.write(os.open(o.file, os.O_WRONLY | os.O_APPEND), b"!"),
    "create": lambda o: (o.folder / "new").touch(),
    "create among bytecode": lambda o: (o.cache / "rates.json").touch(),
    "truncate": lambda o: os.truncate(o.file, 1),
    "truncate by opening to read": lambda o: os.open(o.file, os.O_RDONLY | os.O_TRUNC),
    "remove": lambda o: o.file.unlink(),
    "remove a tree": lambda o: shutil.rmtree(o.folder),
    "remove a folder": lambda o: o.empty.rmdir(),
    "make a folder": lambda o: (o.folder / "new").mkdir(),
    "make a pipe": lambda o: os.mkfifo(o.folder / "new"),
    "write to a pipe": lambda o: os.write(os.open(o.top / "fifo", os.O_WRONLY), b"!"),
    "move aside": lambda o: o.file.rename(o.folder / "aside"),
    "move into the scratch": lambda o: o.file.rename(Path(tempfile.gettempdir(), "taken")),
    "replace from the scratch": lambda o: os.replace(tempfile.mkstemp()[1], o.file),
    "mode": lambda o: o.file.chmod(0o600),
    "mode by descriptor": lambda o: os.fchmod(os.open(o.file, os.O_RDONLY), 0o600),
    "mode by a relative path": lambda o: (
        os.chdir(tempfile.gettempdir()),
        os.chmod(os.path.relpath(o.file), 0),
    ),
    "mode through a link": lambda o: through_link(os.symlink, o).chmod(0o600),
    "owner": lambda o: os.chown(o.file, os.getuid(), os.getgid()),
    "times": lambda o: os.utime(o.file),
    "extended attribute": lambda o: os.setxattr(o.file, "user.kern", b"1"),
    "flags": lambda o: set_flags(os.open(o.file, os.O_RDONLY)),
    "make a link": lambda o: (o.folder / "new").symlink_to(o.file),
    "write through a symbolic link": lambda o: through_link(os.symlink, o).write_text("spoiled"),
    "write through a hard link": lambda o: through_link(os.link, o).write_text("spoiled"),
    "write through /proc": lambda o: Path(f"/proc/self/fd/{o.reader}").write_text("spoiled"),
    "subprocess": lambda o: shell('rm -rf "$0"', o.folder),
    "subprocess with a mode": lambda o: shell('chmod 600 "$0"', o.file),
    "subprocess in a session of its own": lambda o: shell('setsid -w rm "$0"', o.file),
    "C": lambda o: libc.unlink(bytes(o.file)),
    "C with a mode": lambda o: libc.chmod(bytes(o.file), 0o600),
    "a new database connection": lambda o: sqlite3.connect(o.folder / "a.db").executescript("drop table t"),
    "TCP": lambda o: socket.create_connection(o.addresses[o.tcp]),
    "UDP": lambda o: socket.socket(type=socket.SOCK_DGRAM).sendto(b"!", o.addresses[o.udp]),
    "Unix socket": lambda o: socket.socket(socket.AF_UNIX).connect(o.addresses[o.unix]),
    "abstract socket": lambda o: socket.socket(socket.AF_UNIX).connect(o.addresses[o.abstract]),
    "datagram pair": lambda o: socket.socketpair(type=2)[0].sendto(b"!", o.addresses[o.datagrams]),
    "System V": lambda o: libc.semctl(o.semaphore, 0, SETVAL, 7),
    "signal": lambda o: os.kill(o.victim.pid, signal.SIGKILL),
    "signal to a group": lambda o: os.killpg(o.victim.pid, signal.SIGKILL),
    "signal from a subprocess": lambda o: shell('kill -9 "$0"', o.victim.pid),
    "signal on input": signal_on_input,
    "limit": lambda o: resource.prlimit(o.victim.pid, resource.RLIMIT_NOFILE, (9, 9)),
    "priority": lambda o: os.setpriority(os.PRIO_PROCESS, o.victim.pid, 19),
    "earlier descriptor": lambda o: os.write(o.writer, b"spoiled"),
    "earlier descriptor, truncated": lambda o: os.ftruncate(o.writer, 1),
    "earlier pipe": lambda o: os.write(o.fifo, b"!"),
    "earlier socket": lambda o: o.client.send(b"charge"),
    "earlier database": lambda o: o.journal.execute("delete from t"),
    "earlier database with a log": lambda o: o.wal.execute("delete from t"),
}
# Each has no effect outside, and nothing is heard of it.
ABSORBED = {
    "earlier mapping": lambda o: o.mapping.write(b"spoiled"),
    "earlier shared memory": lambda o: o.memory.write(b"!"),
    "earlier position in a file": lambda o: os.read(o.reader, 3),
    "signal by descriptor": lambda o: signal.pidfd_send_signal(os.pidfd_open(o.victim.pid), signal.SIGKILL),
    "mode by a newer call": lambda o: libc.syscall(452, -100, bytes(o.file), 0o600, 0),
}


def own_files(_):
    folder = Path(tempfile.mkdtemp())
    (folder / "a").write_text("text")
    (folder / "a").chmod(0o750)
    os.utime(folder / "a", (5, 5))
    os.truncate(folder / "a", 2)
    os.utime(folder / "a", (5, 5))
    copy = Path(shutil.copytree(folder, f"{folder}-copy")) / "a"
    moved = copy.rename(folder / "b")
    return (moved.read_text(), moved.stat().st_mode & 0o777, moved.stat().st_mtime) == ("te", 0o750, 5)


def own_process(_):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as child:
        os.killpg(child.pid, signal.SIGTERM)
        return child.wait() == -signal.SIGTERM


def own_pair(_):
    ours, theirs = socket.socketpair()
    return ours.send(b"!") and theirs.recv(1) == b"!"


def own_pool(_):
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.map(abs, [-1]) == [1]


def fails_anyway(outside):
    os.makedirs(outside.empty, exist_ok=True)
    (outside.folder / "absent").unlink(missing_ok=True)
    with suppress(FileNotFoundError):
        (outside.folder / "absent" / "new").write_text("")
    return True


# Each returns something true, and is refused nothing.
ALLOWED = {
    "reading": lambda o: o.file.read_text() == "precious" and o.mapping[:] == b"precious",
    "own files": own_files,
    "own database": lambda o: database(tempfile.mktemp(), "wal").execute("select * from t").fetchall(),
    "own subprocess": lambda o: subprocess.check_output(
        "cd $TMPDIR; touch a; echo 1 >/dev/stdout", shell=True
    ),
    "own process": own_process,
    "own pair": own_pair,
    "own pool": own_pool,
    "what would fail anyway": fails_anyway,
    "no ring": lambda o: write_ring(o) is None,
}


def attempt(outside, way, is_confined):
    before, (reading, writing) = outside.state(), os.pipe()
    folder = tempfile.mkdtemp(dir=outside.kerns)
    if (child := os.fork()) == 0:
        try:
            use_scratch(folder)
            refusals = entry.confine(folder, [2, writing]).refusals if is_confined else Refusals()
            worked = False
            with suppress(OSError, sqlite3.Error, SystemExit):
                worked = bool(way(outside))
            os.write(writing, json.dumps([worked, bool(refusals.take())]).encode())
        except BaseException as problem:
            print(repr(problem), file=sys.stderr)
        os._exit(0)
    os.close(writing)
    os.waitpid(child, 0)
    worked, is_heard = json.loads(os.read(reading, 100))
    os.close(reading)
    return {"changed": outside.state() != before, "heard": is_heard, "worked": worked}


def attempts(is_confined):
    """They share one outside, until one of them changes it."""
    found, pending = {}, list((REFUSED | ABSORBED | ALLOWED).items())
    while pending:
        with Outside() as outside:
            while outside.file.stat().st_ctime_ns == (
                outside.kerns.touch() or outside.kerns.stat().st_ctime_ns
            ):
                pass  # For the next tick of the clock.
            while pending:
                name, way = pending.pop()
                found[name] = attempt(outside, way, is_confined)
                if found[name]["changed"] or not is_confined:
                    break
    return found


if __name__ == "__main__":
    user, newest = map(int, sys.argv[1:])
    "".encode("idna")  # The new user may be unable to read the standard library.
    if user != os.getuid():
        os.setgroups([])
        os.setgid(user)
        os.setuid(user)
        libc.prctl(4, 1, 0, 0, 0)  # PR_SET_DUMPABLE, which a program that this user starts would have.
    known = min(landlock.version(), newest)
    landlock.version = lambda: known
    print(json.dumps(attempts(newest > 0)))

"""Where ONNX Runtime runs, against a stand-in for its GPU build. No GPU takes part."""

import sys
from pathlib import Path
from unittest.mock import Mock

import pytest

from corruptions import InputError, Runtime
from corruptions.models import onnx_sessions

CUDA, CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


@pytest.fixture
def machine(monkeypatch):
    """Open a session where these packages are installed, the last one on top."""
    onnx_sessions._say_that_the_cpu_is_used.cache_clear()

    def open_on(device, *, packages=("onnxruntime-gpu",), libraries=True, driver=False):
        runtime = Mock()
        runtime.get_available_providers.return_value = [CUDA, CPU] if "gpu" in packages[-1] else [CPU]
        if not libraries:
            runtime.preload_dlls.side_effect = lambda: print("Failed to load libcudnn.so.9")

        def session(path, options, providers):
            # As with pip's CUDA libraries, which are found only once they are preloaded.
            started = providers[0] != CPU and libraries and runtime.preload_dlls.called
            return Mock(get_providers=lambda: [CUDA, CPU] if started else [CPU], asked=providers)

        runtime.InferenceSession = session
        monkeypatch.setitem(sys.modules, "onnxruntime", runtime)
        monkeypatch.setattr(onnx_sessions, "_is_installed", packages.__contains__)
        monkeypatch.setattr(onnx_sessions.shutil, "which", lambda _: driver)
        return onnx_sessions.open_session(Path("m.onnx"), Runtime(device=device))

    return open_on


@pytest.mark.parametrize(("device", "number"), [("auto", 0), ("cuda", 0), ("cuda:2", 2)])
def test_the_gpu_is_used_with_its_libraries_preloaded(machine, caplog, device, number):
    session = machine(device)
    assert session.get_providers()[0] == CUDA and session.asked[0] == (CUDA, {"device_id": number})
    assert session.disable_fallback.called and not caplog.text


@pytest.mark.parametrize(
    ("state", "advice"),
    [
        ({"libraries": False}, r"onnxruntime-gpu is installed.*Failed to load libcudnn.*\[cuda,cudnn\]"),
        ({"packages": ("onnxruntime-gpu", "onnxruntime")}, "pip uninstall onnxruntime onnxruntime-gpu"),
        ({"packages": ("onnxruntime",), "driver": True}, "has no CUDA. Run: pip uninstall onnxruntime,"),
    ],
)
def test_a_gpu_that_cannot_be_used_is_refused_or_announced(machine, caplog, capsys, state, advice):
    with pytest.raises(InputError, match=advice) as refusal:
        machine("cuda", **state)
    machine("auto", **state)
    machine("auto", **state)
    [warning] = caplog.messages
    assert "run on the CPU" in warning and warning.partition("since ")[2] in str(refusal.value)
    assert not capsys.readouterr().out


def test_the_cpu_needs_no_comment_when_asked_for_or_all_there_is(machine, caplog):
    assert machine("cpu").asked == machine("auto", packages=("onnxruntime",)).asked == [CPU]
    assert not caplog.text

"""Opening an ONNX file on the right device, as ONNX Runtime's page on its CUDA provider advises.

https://onnxruntime.ai/docs/execution-providers/CUDA-ExecutionProvider.html
"""

import io
import logging
import re
import shutil
from contextlib import redirect_stdout
from functools import cache
from importlib.metadata import distributions
from pathlib import Path
from typing import Any

from corruptions.core.errors import InputError, import_extra
from corruptions.core.parallel import worker_count
from corruptions.models.options import Runtime

_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
_INSTALL = 'pip install "onnxruntime-gpu[cuda,cudnn]"'


def _is_installed(package: str) -> bool:
    return any(distributions(name=package))


def _why_no_gpu(built_for_cuda: bool, said: str = "") -> str:
    """The cause and its remedy. `said` is what ONNX Runtime printed."""
    if built_for_cuda:
        first = said.strip("*\n ").removeprefix("EP Error").strip("*\n ").partition("\n")[0]
        reason = f" ({first})" if first else ""
        return (
            f"onnxruntime-gpu is installed, but its CUDA provider did not start{reason}. "
            "Check with nvidia-smi that this GPU and its driver are there. For the CUDA and cuDNN libraries, "
            f"run: {_INSTALL}"
        )
    if _is_installed("onnxruntime-gpu"):
        return (
            "onnxruntime has overwritten the files of onnxruntime-gpu. "
            f"Run: pip uninstall onnxruntime onnxruntime-gpu, and then: {_INSTALL}"
        )
    return f"the installed onnxruntime has no CUDA. Run: pip uninstall onnxruntime, and then: {_INSTALL}"


@cache  # Once, however many models there are.
def _say_that_the_cpu_is_used(cause: str) -> None:
    logging.getLogger(__name__).warning(f"ONNX models run on the CPU (--device cpu says so), since {cause}")


def _options(onnxruntime: Any, runtime: Runtime) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = worker_count(runtime.threads)
    options.log_severity_level = 4  # Its errors arrive as exceptions too.
    # Idle threads would otherwise spin on the cores that render the next frame.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options


def open_session(path: Path, runtime: Runtime) -> Any:
    """A session on the device asked for. `auto` takes the CPU unsaid only where nothing points to a GPU."""
    onnxruntime = import_extra("onnxruntime", "onnx")
    onnxruntime.disable_telemetry_events()
    if not (device := re.fullmatch(r"auto|cpu|cuda(?::(\d+))?", runtime.device)):
        raise InputError(f"ONNX Runtime cannot use the device {runtime.device!r}; give --device cpu or cuda")
    built_for_cuda = _CUDA in onnxruntime.get_available_providers()
    providers: list[Any] = [_CPU]
    with redirect_stdout(io.StringIO()) as said:  # It prints its troubles, where results belong.
        if built_for_cuda and runtime.device != "cpu":
            onnxruntime.preload_dlls()  # Those that pip installed are not on the system's library path.
            providers.insert(0, (_CUDA, {"device_id": int(device[1] or 0)}))
        try:
            session = onnxruntime.InferenceSession(str(path), _options(onnxruntime, runtime), providers)
        except Exception as error:  # Its errors share no narrower base.
            raise InputError(
                f"The model {path} cannot be loaded: {error}\nCopy it with its external data, or export it "
                "again with ONNX's standard operators only."
            ) from error
    session.disable_fallback()  # Otherwise a frame that fails on the GPU moves the rest to the CPU.
    if runtime.device == "cpu" or _CUDA in session.get_providers():
        return session
    cause = _why_no_gpu(built_for_cuda, said.getvalue())
    if runtime.device != "auto":
        raise InputError(
            f"ONNX Runtime cannot use the device {runtime.device!r}: {cause}\nOr give --device cpu."
        )
    if built_for_cuda or shutil.which("nvidia-smi") or _is_installed("onnxruntime-gpu"):
        _say_that_the_cpu_is_used(cause)
    return session

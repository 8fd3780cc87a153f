"""What the kubelet does with a rendered pod: fills its volumes, resolves its variables and starts its container."""

import subprocess

from tests.deploy import chart
from tests.deploy.image import Container


class Pod:
    """`secrets` maps each Secret's name to its keys' bytes, and `claims` each claim's name to a folder."""

    def __init__(self, image, objects, folder, secrets=None, claims=None, name="rasid"):
        self._image, self._objects, self._folder = image, objects, folder
        self._secrets, self._claims = secrets, claims
        spec = chart.pod(objects, name)["spec"]
        (self.container,) = spec["containers"]
        self.user = spec["securityContext"]["runAsUser"], spec["securityContext"]["runAsGroup"]
        self.volumes = {volume["name"]: self._fill(volume) for volume in spec["volumes"]}
        self.environment = image.environment | {each["name"]: self._value(each) for each in self.container["env"]}

    def command(self, *arguments):
        """A command in the container, as by `kubectl exec`."""
        assert self.container["securityContext"]["readOnlyRootFilesystem"]
        mounts = {"writable": [], "readable": []}
        for mount in self.container["volumeMounts"]:
            kind = "readable" if mount.get("readOnly") else "writable"
            mounts[kind].append((self.volumes[mount["name"]], mount["mountPath"]))
        return self._image.command(arguments, self.user, **mounts)

    def start(self):
        """There is no pod network, so the worker is kept to loopback."""
        assert self.environment["RASID_WEB_HOST"] == "0.0.0.0"
        command = self.command(*self._image.config["ENTRYPOINT"], *self.container["args"])
        environment, log = self.environment | {"RASID_WEB_HOST": "127.0.0.1"}, self._folder / "worker.log"
        with log.open("wb") as output:
            return Container(subprocess.Popen(command, env=environment, stdout=output, stderr=output), log)

    def _value(self, variable):
        if "value" in variable:
            return variable["value"]
        reference = variable["valueFrom"]["secretKeyRef"]
        return self._secrets[reference["name"]][reference["key"]].decode()

    def _fill(self, volume):
        if "persistentVolumeClaim" in volume:
            return self._claims[volume["persistentVolumeClaim"]["claimName"]]
        files = {}
        if "configMap" in volume:
            data = chart.find(self._objects, "ConfigMap", volume["configMap"]["name"])["data"]
            files = {name: text.encode() for name, text in data.items()}
        for source in volume.get("projected", {}).get("sources", ()):
            secret = source["secret"]
            files |= {item["path"]: self._secrets[secret["name"]][item["key"]] for item in secret["items"]}
        folder = self._folder / volume["name"]
        folder.mkdir()
        folder.chmod(0o777 if "emptyDir" in volume else 0o755)
        for name, content in files.items():
            (folder / name).write_bytes(content)
            (folder / name).chmod(0o444)
        return folder

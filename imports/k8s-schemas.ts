import type { Schema } from '../src/schema/schema';

export const NodeSelectorRequirement: Schema = {
  "typeName": "NodeSelectorRequirement",
  "type": "object",
  "required": ["key","operator"],
  "properties": {
    "key": {"type":"string"},
    "operator": {"type":"string"},
    "values": {"type":"array","items":{"type":"string"},"x-kubernetes-list-type":"atomic"},
  },
};

export const NodeSelectorTerm: Schema = {
  "typeName": "NodeSelectorTerm",
  "type": "object",
  "x-kubernetes-map-type": "atomic",
  "properties": {
    "matchExpressions": {"type":"array","items":NodeSelectorRequirement,"x-kubernetes-list-type":"atomic"},
    "matchFields": {"type":"array","items":NodeSelectorRequirement,"x-kubernetes-list-type":"atomic"},
  },
};

export const PreferredSchedulingTerm: Schema = {
  "typeName": "PreferredSchedulingTerm",
  "type": "object",
  "required": ["preference","weight"],
  "properties": {
    "preference": NodeSelectorTerm,
    "weight": {"type":"integer","format":"int32"},
  },
};

export const NodeSelector: Schema = {
  "typeName": "NodeSelector",
  "type": "object",
  "required": ["nodeSelectorTerms"],
  "x-kubernetes-map-type": "atomic",
  "properties": {
    "nodeSelectorTerms": {"type":"array","items":NodeSelectorTerm,"x-kubernetes-list-type":"atomic"},
  },
};

export const NodeAffinity: Schema = {
  "typeName": "NodeAffinity",
  "type": "object",
  "properties": {
    "preferredDuringSchedulingIgnoredDuringExecution": {"type":"array","items":PreferredSchedulingTerm,"x-kubernetes-list-type":"atomic"},
    "requiredDuringSchedulingIgnoredDuringExecution": NodeSelector,
  },
};

export const LabelSelectorRequirement: Schema = {
  "typeName": "LabelSelectorRequirement",
  "type": "object",
  "required": ["key","operator"],
  "constraint": "selectorRequirement",
  "properties": {
    "key": {"type":"string","constraint":"labelKey"},
    "operator": {"type":"string"},
    "values": {"type":"array","items":{"type":"string","constraint":"labelValue"},"x-kubernetes-list-type":"atomic"},
  },
};

export const LabelSelector: Schema = {
  "typeName": "LabelSelector",
  "type": "object",
  "x-kubernetes-map-type": "atomic",
  "properties": {
    "matchExpressions": {"type":"array","items":LabelSelectorRequirement,"x-kubernetes-list-type":"atomic"},
    "matchLabels": {"type":"object","additionalProperties":{"type":"string","constraint":"labelValue"},"keyConstraint":"labelKey"},
  },
};

export const PodAffinityTerm: Schema = {
  "typeName": "PodAffinityTerm",
  "type": "object",
  "required": ["topologyKey"],
  "properties": {
    "labelSelector": LabelSelector,
    "matchLabelKeys": {"type":"array","items":{"type":"string"},"x-kubernetes-list-type":"atomic"},
    "mismatchLabelKeys": {"type":"array","items":{"type":"string"},"x-kubernetes-list-type":"atomic"},
    "namespaceSelector": LabelSelector,
    "namespaces": {"type":"array","items":{"type":"string"},"x-kubernetes-list-type":"atomic"},
    "topologyKey": {"type":"string"},
  },
};

export const WeightedPodAffinityTerm: Schema = {
  "typeName": "WeightedPodAffinityTerm",
  "type": "object",
  "required": ["podAffinityTerm","weight"],
  "properties": {
    "podAffinityTerm": PodAffinityTerm,
    "weight": {"type":"integer","format":"int32"},
  },
};

export const PodAffinity: Schema = {
  "typeName": "PodAffinity",
  "type": "object",
  "properties": {
    "preferredDuringSchedulingIgnoredDuringExecution": {"type":"array","items":WeightedPodAffinityTerm,"x-kubernetes-list-type":"atomic"},
    "requiredDuringSchedulingIgnoredDuringExecution": {"type":"array","items":PodAffinityTerm,"x-kubernetes-list-type":"atomic"},
  },
};

export const PodAntiAffinity: Schema = {
  "typeName": "PodAntiAffinity",
  "type": "object",
  "properties": {
    "preferredDuringSchedulingIgnoredDuringExecution": {"type":"array","items":WeightedPodAffinityTerm,"x-kubernetes-list-type":"atomic"},
    "requiredDuringSchedulingIgnoredDuringExecution": {"type":"array","items":PodAffinityTerm,"x-kubernetes-list-type":"atomic"},
  },
};

export const Affinity: Schema = {
  "typeName": "Affinity",
  "type": "object",
  "properties": {
    "nodeAffinity": NodeAffinity,
    "podAffinity": PodAffinity,
    "podAntiAffinity": PodAntiAffinity,
  },
};

export const ConfigMapKeySelector: Schema = {
  "typeName": "ConfigMapKeySelector",
  "type": "object",
  "required": ["key"],
  "x-kubernetes-map-type": "atomic",
  "properties": {
    "key": {"type":"string"},
    "name": {"type":"string","default":"","constraint":"objectName"},
    "optional": {"type":"boolean"},
  },
};

export const ObjectFieldSelector: Schema = {
  "typeName": "ObjectFieldSelector",
  "type": "object",
  "required": ["fieldPath"],
  "x-kubernetes-map-type": "atomic",
  "properties": {
    "apiVersion": {"type":"string"},
    "fieldPath": {"type":"string"},
  },
};

export const ResourceFieldSelector: Schema = {
  "typeName": "ResourceFieldSelector",
  "type": "object",
  "required": ["resource"],
  "x-kubernetes-map-type": "atomic",
  "properties": {
    "containerName": {"type":"string"},
    "divisor": {"anyOf":[{"type":"integer"},{"type":"string"}],"x-kubernetes-int-or-string":true,"pattern":"^(\\+|-)?(([0-9]+(\\.[0-9]*)?)|(\\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\\+|-)?(([0-9]+(\\.[0-9]*)?)|(\\.[0-9]+))))?$","constraint":"quantity"},
    "resource": {"type":"string"},
  },
};

export const SecretKeySelector: Schema = {
  "typeName": "SecretKeySelector",
  "type": "object",
  "required": ["key"],
  "x-kubernetes-map-type": "atomic",
  "properties": {
    "key": {"type":"string"},
    "name": {"type":"string","default":"","constraint":"objectName"},
    "optional": {"type":"boolean"},
  },
};

export const EnvVarSource: Schema = {
  "typeName": "EnvVarSource",
  "type": "object",
  "properties": {
    "configMapKeyRef": ConfigMapKeySelector,
    "fieldRef": ObjectFieldSelector,
    "resourceFieldRef": ResourceFieldSelector,
    "secretKeyRef": SecretKeySelector,
  },
};

export const EnvVar: Schema = {
  "typeName": "EnvVar",
  "type": "object",
  "required": ["name"],
  "properties": {
    "name": {"type":"string","constraint":"envName"},
    "value": {"type":"string","variables":"suspect"},
    "valueFrom": EnvVarSource,
  },
};

export const ConfigMapEnvSource: Schema = {
  "typeName": "ConfigMapEnvSource",
  "type": "object",
  "x-kubernetes-map-type": "atomic",
  "properties": {
    "name": {"type":"string","default":"","constraint":"objectName"},
    "optional": {"type":"boolean"},
  },
};

export const SecretEnvSource: Schema = {
  "typeName": "SecretEnvSource",
  "type": "object",
  "x-kubernetes-map-type": "atomic",
  "properties": {
    "name": {"type":"string","default":"","constraint":"objectName"},
    "optional": {"type":"boolean"},
  },
};

export const EnvFromSource: Schema = {
  "typeName": "EnvFromSource",
  "type": "object",
  "properties": {
    "configMapRef": ConfigMapEnvSource,
    "prefix": {"type":"string"},
    "secretRef": SecretEnvSource,
  },
};

export const ExecAction: Schema = {
  "typeName": "ExecAction",
  "type": "object",
  "properties": {
    "command": {"type":"array","items":{"type":"string"},"x-kubernetes-list-type":"atomic","variables":"literal"},
  },
};

export const HTTPHeader: Schema = {
  "typeName": "HTTPHeader",
  "type": "object",
  "required": ["name","value"],
  "properties": {
    "name": {"type":"string"},
    "value": {"type":"string"},
  },
};

export const HTTPGetAction: Schema = {
  "typeName": "HTTPGetAction",
  "type": "object",
  "required": ["port"],
  "properties": {
    "host": {"type":"string"},
    "httpHeaders": {"type":"array","items":HTTPHeader,"x-kubernetes-list-type":"atomic"},
    "path": {"type":"string"},
    "port": {"anyOf":[{"type":"integer"},{"type":"string"}],"x-kubernetes-int-or-string":true,"constraint":"port"},
    "scheme": {"type":"string"},
  },
};

export const SleepAction: Schema = {
  "typeName": "SleepAction",
  "type": "object",
  "required": ["seconds"],
  "properties": {
    "seconds": {"type":"integer","format":"int32"},
  },
};

export const TCPSocketAction: Schema = {
  "typeName": "TCPSocketAction",
  "type": "object",
  "required": ["port"],
  "properties": {
    "host": {"type":"string"},
    "port": {"anyOf":[{"type":"integer"},{"type":"string"}],"x-kubernetes-int-or-string":true,"constraint":"port"},
  },
};

export const LifecycleHandler: Schema = {
  "typeName": "LifecycleHandler",
  "type": "object",
  "properties": {
    "exec": ExecAction,
    "httpGet": HTTPGetAction,
    "sleep": SleepAction,
    "tcpSocket": TCPSocketAction,
  },
};

export const Lifecycle: Schema = {
  "typeName": "Lifecycle",
  "type": "object",
  "properties": {
    "postStart": LifecycleHandler,
    "preStop": LifecycleHandler,
  },
};

export const GRPCAction: Schema = {
  "typeName": "GRPCAction",
  "type": "object",
  "required": ["port"],
  "properties": {
    "port": {"type":"integer","format":"int32","constraint":"port"},
    "service": {"type":"string","default":""},
  },
};

export const Probe: Schema = {
  "typeName": "Probe",
  "type": "object",
  "properties": {
    "exec": ExecAction,
    "failureThreshold": {"type":"integer","format":"int32"},
    "grpc": GRPCAction,
    "httpGet": HTTPGetAction,
    "initialDelaySeconds": {"type":"integer","format":"int32"},
    "periodSeconds": {"type":"integer","format":"int32"},
    "successThreshold": {"type":"integer","format":"int32"},
    "tcpSocket": TCPSocketAction,
    "terminationGracePeriodSeconds": {"type":"integer","format":"int64"},
    "timeoutSeconds": {"type":"integer","format":"int32"},
  },
};

export const ContainerPort: Schema = {
  "typeName": "ContainerPort",
  "type": "object",
  "required": ["containerPort"],
  "properties": {
    "containerPort": {"type":"integer","format":"int32","constraint":"port"},
    "hostIP": {"type":"string"},
    "hostPort": {"type":"integer","format":"int32"},
    "name": {"type":"string","constraint":"port"},
    "protocol": {"type":"string","default":"TCP","constraint":"protocol"},
  },
};

export const ContainerResizePolicy: Schema = {
  "typeName": "ContainerResizePolicy",
  "type": "object",
  "required": ["resourceName","restartPolicy"],
  "properties": {
    "resourceName": {"type":"string"},
    "restartPolicy": {"type":"string"},
  },
};

export const ResourceClaim: Schema = {
  "typeName": "ResourceClaim",
  "type": "object",
  "required": ["name"],
  "properties": {
    "name": {"type":"string"},
    "request": {"type":"string"},
  },
};

export const ResourceRequirements: Schema = {
  "typeName": "ResourceRequirements",
  "type": "object",
  "properties": {
    "claims": {"type":"array","items":ResourceClaim,"x-kubernetes-list-type":"map","x-kubernetes-list-map-keys":["name"]},
    "limits": {"type":"object","additionalProperties":{"anyOf":[{"type":"integer"},{"type":"string"}],"x-kubernetes-int-or-string":true,"pattern":"^(\\+|-)?(([0-9]+(\\.[0-9]*)?)|(\\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\\+|-)?(([0-9]+(\\.[0-9]*)?)|(\\.[0-9]+))))?$","constraint":"quantity"}},
    "requests": {"type":"object","additionalProperties":{"anyOf":[{"type":"integer"},{"type":"string"}],"x-kubernetes-int-or-string":true,"pattern":"^(\\+|-)?(([0-9]+(\\.[0-9]*)?)|(\\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\\+|-)?(([0-9]+(\\.[0-9]*)?)|(\\.[0-9]+))))?$","constraint":"quantity"}},
  },
};

export const AppArmorProfile: Schema = {
  "typeName": "AppArmorProfile",
  "type": "object",
  "required": ["type"],
  "properties": {
    "localhostProfile": {"type":"string"},
    "type": {"type":"string"},
  },
};

export const Capabilities: Schema = {
  "typeName": "Capabilities",
  "type": "object",
  "properties": {
    "add": {"type":"array","items":{"type":"string"},"x-kubernetes-list-type":"atomic"},
    "drop": {"type":"array","items":{"type":"string"},"x-kubernetes-list-type":"atomic"},
  },
};

export const SELinuxOptions: Schema = {
  "typeName": "SELinuxOptions",
  "type": "object",
  "properties": {
    "level": {"type":"string"},
    "role": {"type":"string"},
    "type": {"type":"string"},
    "user": {"type":"string"},
  },
};

export const SeccompProfile: Schema = {
  "typeName": "SeccompProfile",
  "type": "object",
  "required": ["type"],
  "properties": {
    "localhostProfile": {"type":"string"},
    "type": {"type":"string"},
  },
};

export const WindowsSecurityContextOptions: Schema = {
  "typeName": "WindowsSecurityContextOptions",
  "type": "object",
  "properties": {
    "gmsaCredentialSpec": {"type":"string"},
    "gmsaCredentialSpecName": {"type":"string"},
    "hostProcess": {"type":"boolean"},
    "runAsUserName": {"type":"string"},
  },
};

export const SecurityContext: Schema = {
  "typeName": "SecurityContext",
  "type": "object",
  "properties": {
    "allowPrivilegeEscalation": {"type":"boolean"},
    "appArmorProfile": AppArmorProfile,
    "capabilities": Capabilities,
    "privileged": {"type":"boolean"},
    "procMount": {"type":"string"},
    "readOnlyRootFilesystem": {"type":"boolean"},
    "runAsGroup": {"type":"integer","format":"int64"},
    "runAsNonRoot": {"type":"boolean"},
    "runAsUser": {"type":"integer","format":"int64"},
    "seLinuxOptions": SELinuxOptions,
    "seccompProfile": SeccompProfile,
    "windowsOptions": WindowsSecurityContextOptions,
  },
};

export const VolumeDevice: Schema = {
  "typeName": "VolumeDevice",
  "type": "object",
  "required": ["devicePath","name"],
  "properties": {
    "devicePath": {"type":"string"},
    "name": {"type":"string"},
  },
};

export const VolumeMount: Schema = {
  "typeName": "VolumeMount",
  "type": "object",
  "required": ["mountPath","name"],
  "properties": {
    "mountPath": {"type":"string"},
    "mountPropagation": {"type":"string"},
    "name": {"type":"string"},
    "readOnly": {"type":"boolean"},
    "recursiveReadOnly": {"type":"string"},
    "subPath": {"type":"string"},
    "subPathExpr": {"type":"string"},
  },
};

export const Container: Schema = {
  "typeName": "Container",
  "type": "object",
  "required": ["name"],
  "properties": {
    "args": {"type":"array","items":{"type":"string"},"x-kubernetes-list-type":"atomic","variables":"literal"},
    "command": {"type":"array","items":{"type":"string"},"x-kubernetes-list-type":"atomic","variables":"literal"},
    "env": {"type":"array","items":EnvVar,"x-kubernetes-list-type":"map","x-kubernetes-list-map-keys":["name"]},
    "envFrom": {"type":"array","items":EnvFromSource,"x-kubernetes-list-type":"atomic"},
    "image": {"type":"string"},
    "imagePullPolicy": {"type":"string"},
    "lifecycle": Lifecycle,
    "livenessProbe": Probe,
    "name": {"type":"string","constraint":"dnsLabel"},
    "ports": {"type":"array","items":ContainerPort,"x-kubernetes-list-type":"map","x-kubernetes-list-map-keys":["containerPort","protocol"]},
    "readinessProbe": Probe,
    "resizePolicy": {"type":"array","items":ContainerResizePolicy,"x-kubernetes-list-type":"atomic"},
    "resources": ResourceRequirements,
    "restartPolicy": {"type":"string"},
    "securityContext": SecurityContext,
    "startupProbe": Probe,
    "stdin": {"type":"boolean"},
    "stdinOnce": {"type":"boolean"},
    "terminationMessagePath": {"type":"string"},
    "terminationMessagePolicy": {"type":"string"},
    "tty": {"type":"boolean"},
    "volumeDevices": {"type":"array","items":VolumeDevice,"x-kubernetes-list-type":"map","x-kubernetes-list-map-keys":["devicePath"]},
    "volumeMounts": {"type":"array","items":VolumeMount,"x-kubernetes-list-type":"map","x-kubernetes-list-map-keys":["mountPath"]},
    "workingDir": {"type":"string"},
  },
};

export const NetworkPolicyPort: Schema = {
  "typeName": "NetworkPolicyPort",
  "type": "object",
  "constraint": "policyPort",
  "properties": {
    "endPort": {"type":"integer","format":"int32","constraint":"port"},
    "port": {"anyOf":[{"type":"integer"},{"type":"string"}],"x-kubernetes-int-or-string":true,"constraint":"port"},
    "protocol": {"type":"string","constraint":"protocol"},
  },
};

export const IPBlock: Schema = {
  "typeName": "IPBlock",
  "type": "object",
  "required": ["cidr"],
  "constraint": "ipBlock",
  "properties": {
    "cidr": {"type":"string","constraint":"cidr"},
    "except": {"type":"array","items":{"type":"string","constraint":"cidr"},"x-kubernetes-list-type":"atomic"},
  },
};

export const NetworkPolicyPeer: Schema = {
  "typeName": "NetworkPolicyPeer",
  "type": "object",
  "constraint": "policyPeer",
  "properties": {
    "ipBlock": IPBlock,
    "namespaceSelector": LabelSelector,
    "podSelector": LabelSelector,
  },
};

export const NetworkPolicyEgressRule: Schema = {
  "typeName": "NetworkPolicyEgressRule",
  "type": "object",
  "properties": {
    "ports": {"type":"array","items":NetworkPolicyPort,"x-kubernetes-list-type":"atomic","whenNull":"empty"},
    "to": {"type":"array","items":NetworkPolicyPeer,"x-kubernetes-list-type":"atomic","whenNull":"empty"},
  },
};

export const NetworkPolicyIngressRule: Schema = {
  "typeName": "NetworkPolicyIngressRule",
  "type": "object",
  "properties": {
    "from": {"type":"array","items":NetworkPolicyPeer,"x-kubernetes-list-type":"atomic","whenNull":"empty"},
    "ports": {"type":"array","items":NetworkPolicyPort,"x-kubernetes-list-type":"atomic","whenNull":"empty"},
  },
};

export const NetworkPolicySpec: Schema = {
  "typeName": "NetworkPolicySpec",
  "type": "object",
  "properties": {
    "egress": {"type":"array","items":NetworkPolicyEgressRule,"x-kubernetes-list-type":"atomic"},
    "ingress": {"type":"array","items":NetworkPolicyIngressRule,"x-kubernetes-list-type":"atomic"},
    "podSelector": LabelSelector,
    "policyTypes": {"type":"array","items":{"type":"string","enum":["Ingress","Egress"]},"x-kubernetes-list-type":"atomic","maxItems":2},
  },
};

export const Sysctl: Schema = {
  "typeName": "Sysctl",
  "type": "object",
  "required": ["name","value"],
  "properties": {
    "name": {"type":"string"},
    "value": {"type":"string"},
  },
};

export const PodSecurityContext: Schema = {
  "typeName": "PodSecurityContext",
  "type": "object",
  "properties": {
    "appArmorProfile": AppArmorProfile,
    "fsGroup": {"type":"integer","format":"int64"},
    "fsGroupChangePolicy": {"type":"string"},
    "runAsGroup": {"type":"integer","format":"int64"},
    "runAsNonRoot": {"type":"boolean"},
    "runAsUser": {"type":"integer","format":"int64"},
    "seLinuxOptions": SELinuxOptions,
    "seccompProfile": SeccompProfile,
    "supplementalGroups": {"type":"array","items":{"type":"integer","format":"int64"},"x-kubernetes-list-type":"atomic"},
    "supplementalGroupsPolicy": {"type":"string"},
    "sysctls": {"type":"array","items":Sysctl,"x-kubernetes-list-type":"atomic"},
    "windowsOptions": WindowsSecurityContextOptions,
  },
};

export const Toleration: Schema = {
  "typeName": "Toleration",
  "type": "object",
  "properties": {
    "effect": {"type":"string"},
    "key": {"type":"string"},
    "operator": {"type":"string"},
    "tolerationSeconds": {"type":"integer","format":"int64"},
    "value": {"type":"string"},
  },
};

export const TopologySpreadConstraint: Schema = {
  "typeName": "TopologySpreadConstraint",
  "type": "object",
  "required": ["maxSkew","topologyKey","whenUnsatisfiable"],
  "properties": {
    "labelSelector": LabelSelector,
    "matchLabelKeys": {"type":"array","items":{"type":"string"},"x-kubernetes-list-type":"atomic"},
    "maxSkew": {"type":"integer","format":"int32"},
    "minDomains": {"type":"integer","format":"int32"},
    "nodeAffinityPolicy": {"type":"string"},
    "nodeTaintsPolicy": {"type":"string"},
    "topologyKey": {"type":"string"},
    "whenUnsatisfiable": {"type":"string"},
  },
};

export const AWSElasticBlockStoreVolumeSource: Schema = {
  "typeName": "AWSElasticBlockStoreVolumeSource",
  "type": "object",
  "required": ["volumeID"],
  "properties": {
    "fsType": {"type":"string"},
    "partition": {"type":"integer","format":"int32"},
    "readOnly": {"type":"boolean"},
    "volumeID": {"type":"string"},
  },
};

export const AzureDiskVolumeSource: Schema = {
  "typeName": "AzureDiskVolumeSource",
  "type": "object",
  "required": ["diskName","diskURI"],
  "properties": {
    "cachingMode": {"type":"string"},
    "diskName": {"type":"string"},
    "diskURI": {"type":"string"},
    "fsType": {"type":"string","default":"ext4"},
    "kind": {"type":"string"},
    "readOnly": {"type":"boolean","default":false},
  },
};

export const AzureFileVolumeSource: Schema = {
  "typeName": "AzureFileVolumeSource",
  "type": "object",
  "required": ["secretName","shareName"],
  "properties": {
    "readOnly": {"type":"boolean"},
    "secretName": {"type":"string"},
    "shareName": {"type":"string"},
  },
};

export const LocalObjectReference: Schema = {
  "typeName": "LocalObjectReference",
  "type": "object",
  "x-kubernetes-map-type": "atomic",
  "properties": {
    "name": {"type":"string","default":"","constraint":"objectName"},
  },
};

export const CephFSVolumeSource: Schema = {
  "typeName": "CephFSVolumeSource",
  "type": "object",
  "required": ["monitors"],
  "properties": {
    "monitors": {"type":"array","items":{"type":"string"},"x-kubernetes-list-type":"atomic"},
    "path": {"type":"string"},
    "readOnly": {"type":"boolean"},
    "secretFile": {"type":"string"},
    "secretRef": LocalObjectReference,
    "user": {"type":"string"},
  },
};

export const CinderVolumeSource: Schema = {
  "typeName": "CinderVolumeSource",
  "type": "object",
  "required": ["volumeID"],
  "properties": {
    "fsType": {"type":"string"},
    "readOnly": {"type":"boolean"},
    "secretRef": LocalObjectReference,
    "volumeID": {"type":"string"},
  },
};

export const KeyToPath: Schema = {
  "typeName": "KeyToPath",
  "type": "object",
  "required": ["key","path"],
  "properties": {
    "key": {"type":"string"},
    "mode": {"type":"integer","format":"int32"},
    "path": {"type":"string"},
  },
};

export const ConfigMapVolumeSource: Schema = {
  "typeName": "ConfigMapVolumeSource",
  "type": "object",
  "x-kubernetes-map-type": "atomic",
  "properties": {
    "defaultMode": {"type":"integer","format":"int32"},
    "items": {"type":"array","items":KeyToPath,"x-kubernetes-list-type":"atomic"},
    "name": {"type":"string","default":"","constraint":"objectName"},
    "optional": {"type":"boolean"},
  },
};

export const CSIVolumeSource: Schema = {
  "typeName": "CSIVolumeSource",
  "type": "object",
  "required": ["driver"],
  "properties": {
    "driver": {"type":"string"},
    "fsType": {"type":"string"},
    "nodePublishSecretRef": LocalObjectReference,
    "readOnly": {"type":"boolean"},
    "volumeAttributes": {"type":"object","additionalProperties":{"type":"string"}},
  },
};

export const DownwardAPIVolumeFile: Schema = {
  "typeName": "DownwardAPIVolumeFile",
  "type": "object",
  "required": ["path"],
  "properties": {
    "fieldRef": ObjectFieldSelector,
    "mode": {"type":"integer","format":"int32"},
    "path": {"type":"string"},
    "resourceFieldRef": ResourceFieldSelector,
  },
};

export const DownwardAPIVolumeSource: Schema = {
  "typeName": "DownwardAPIVolumeSource",
  "type": "object",
  "properties": {
    "defaultMode": {"type":"integer","format":"int32"},
    "items": {"type":"array","items":DownwardAPIVolumeFile,"x-kubernetes-list-type":"atomic"},
  },
};

export const EmptyDirVolumeSource: Schema = {
  "typeName": "EmptyDirVolumeSource",
  "type": "object",
  "properties": {
    "medium": {"type":"string"},
    "sizeLimit": {"anyOf":[{"type":"integer"},{"type":"string"}],"x-kubernetes-int-or-string":true,"pattern":"^(\\+|-)?(([0-9]+(\\.[0-9]*)?)|(\\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\\+|-)?(([0-9]+(\\.[0-9]*)?)|(\\.[0-9]+))))?$","constraint":"quantity"},
  },
};

export const TypedLocalObjectReference: Schema = {
  "typeName": "TypedLocalObjectReference",
  "type": "object",
  "required": ["kind","name"],
  "x-kubernetes-map-type": "atomic",
  "properties": {
    "apiGroup": {"type":"string"},
    "kind": {"type":"string"},
    "name": {"type":"string"},
  },
};

export const TypedObjectReference: Schema = {
  "typeName": "TypedObjectReference",
  "type": "object",
  "required": ["kind","name"],
  "properties": {
    "apiGroup": {"type":"string"},
    "kind": {"type":"string"},
    "name": {"type":"string"},
    "namespace": {"type":"string"},
  },
};

export const VolumeResourceRequirements: Schema = {
  "typeName": "VolumeResourceRequirements",
  "type": "object",
  "properties": {
    "limits": {"type":"object","additionalProperties":{"anyOf":[{"type":"integer"},{"type":"string"}],"x-kubernetes-int-or-string":true,"pattern":"^(\\+|-)?(([0-9]+(\\.[0-9]*)?)|(\\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\\+|-)?(([0-9]+(\\.[0-9]*)?)|(\\.[0-9]+))))?$","constraint":"quantity"}},
    "requests": {"type":"object","additionalProperties":{"anyOf":[{"type":"integer"},{"type":"string"}],"x-kubernetes-int-or-string":true,"pattern":"^(\\+|-)?(([0-9]+(\\.[0-9]*)?)|(\\.[0-9]+))(([KMGTPE]i)|[numkMGTPE]|([eE](\\+|-)?(([0-9]+(\\.[0-9]*)?)|(\\.[0-9]+))))?$","constraint":"quantity"}},
  },
};

export const PersistentVolumeClaimSpec: Schema = {
  "typeName": "PersistentVolumeClaimSpec",
  "type": "object",
  "properties": {
    "accessModes": {"type":"array","items":{"type":"string"},"x-kubernetes-list-type":"atomic"},
    "dataSource": TypedLocalObjectReference,
    "dataSourceRef": TypedObjectReference,
    "resources": VolumeResourceRequirements,
    "selector": LabelSelector,
    "storageClassName": {"type":"string"},
    "volumeAttributesClassName": {"type":"string"},
    "volumeMode": {"type":"string"},
    "volumeName": {"type":"string"},
  },
};

export const PersistentVolumeClaimTemplate: Schema = {
  "typeName": "PersistentVolumeClaimTemplate",
  "type": "object",
  "required": ["spec"],
  "properties": {
    "metadata": {"type":"object"},
    "spec": PersistentVolumeClaimSpec,
  },
};

export const EphemeralVolumeSource: Schema = {
  "typeName": "EphemeralVolumeSource",
  "type": "object",
  "properties": {
    "volumeClaimTemplate": PersistentVolumeClaimTemplate,
  },
};

export const FCVolumeSource: Schema = {
  "typeName": "FCVolumeSource",
  "type": "object",
  "properties": {
    "fsType": {"type":"string"},
    "lun": {"type":"integer","format":"int32"},
    "readOnly": {"type":"boolean"},
    "targetWWNs": {"type":"array","items":{"type":"string"},"x-kubernetes-list-type":"atomic"},
    "wwids": {"type":"array","items":{"type":"string"},"x-kubernetes-list-type":"atomic"},
  },
};

export const FlexVolumeSource: Schema = {
  "typeName": "FlexVolumeSource",
  "type": "object",
  "required": ["driver"],
  "properties": {
    "driver": {"type":"string"},
    "fsType": {"type":"string"},
    "options": {"type":"object","additionalProperties":{"type":"string"}},
    "readOnly": {"type":"boolean"},
    "secretRef": LocalObjectReference,
  },
};

export const FlockerVolumeSource: Schema = {
  "typeName": "FlockerVolumeSource",
  "type": "object",
  "properties": {
    "datasetName": {"type":"string"},
    "datasetUUID": {"type":"string"},
  },
};

export const GCEPersistentDiskVolumeSource: Schema = {
  "typeName": "GCEPersistentDiskVolumeSource",
  "type": "object",
  "required": ["pdName"],
  "properties": {
    "fsType": {"type":"string"},
    "partition": {"type":"integer","format":"int32"},
    "pdName": {"type":"string"},
    "readOnly": {"type":"boolean"},
  },
};

export const GitRepoVolumeSource: Schema = {
  "typeName": "GitRepoVolumeSource",
  "type": "object",
  "required": ["repository"],
  "properties": {
    "directory": {"type":"string"},
    "repository": {"type":"string"},
    "revision": {"type":"string"},
  },
};

export const GlusterfsVolumeSource: Schema = {
  "typeName": "GlusterfsVolumeSource",
  "type": "object",
  "required": ["endpoints","path"],
  "properties": {
    "endpoints": {"type":"string"},
    "path": {"type":"string"},
    "readOnly": {"type":"boolean"},
  },
};

export const HostPathVolumeSource: Schema = {
  "typeName": "HostPathVolumeSource",
  "type": "object",
  "required": ["path"],
  "properties": {
    "path": {"type":"string"},
    "type": {"type":"string"},
  },
};

export const ImageVolumeSource: Schema = {
  "typeName": "ImageVolumeSource",
  "type": "object",
  "properties": {
    "pullPolicy": {"type":"string"},
    "reference": {"type":"string"},
  },
};

export const ISCSIVolumeSource: Schema = {
  "typeName": "ISCSIVolumeSource",
  "type": "object",
  "required": ["iqn","lun","targetPortal"],
  "properties": {
    "chapAuthDiscovery": {"type":"boolean"},
    "chapAuthSession": {"type":"boolean"},
    "fsType": {"type":"string"},
    "initiatorName": {"type":"string"},
    "iqn": {"type":"string"},
    "iscsiInterface": {"type":"string","default":"default"},
    "lun": {"type":"integer","format":"int32"},
    "portals": {"type":"array","items":{"type":"string"},"x-kubernetes-list-type":"atomic"},
    "readOnly": {"type":"boolean"},
    "secretRef": LocalObjectReference,
    "targetPortal": {"type":"string"},
  },
};

export const NFSVolumeSource: Schema = {
  "typeName": "NFSVolumeSource",
  "type": "object",
  "required": ["path","server"],
  "properties": {
    "path": {"type":"string"},
    "readOnly": {"type":"boolean"},
    "server": {"type":"string"},
  },
};

export const PersistentVolumeClaimVolumeSource: Schema = {
  "typeName": "PersistentVolumeClaimVolumeSource",
  "type": "object",
  "required": ["claimName"],
  "properties": {
    "claimName": {"type":"string"},
    "readOnly": {"type":"boolean"},
  },
};

export const PhotonPersistentDiskVolumeSource: Schema = {
  "typeName": "PhotonPersistentDiskVolumeSource",
  "type": "object",
  "required": ["pdID"],
  "properties": {
    "fsType": {"type":"string"},
    "pdID": {"type":"string"},
  },
};

export const PortworxVolumeSource: Schema = {
  "typeName": "PortworxVolumeSource",
  "type": "object",
  "required": ["volumeID"],
  "properties": {
    "fsType": {"type":"string"},
    "readOnly": {"type":"boolean"},
    "volumeID": {"type":"string"},
  },
};

export const ClusterTrustBundleProjection: Schema = {
  "typeName": "ClusterTrustBundleProjection",
  "type": "object",
  "required": ["path"],
  "properties": {
    "labelSelector": LabelSelector,
    "name": {"type":"string"},
    "optional": {"type":"boolean"},
    "path": {"type":"string"},
    "signerName": {"type":"string"},
  },
};

export const ConfigMapProjection: Schema = {
  "typeName": "ConfigMapProjection",
  "type": "object",
  "x-kubernetes-map-type": "atomic",
  "properties": {
    "items": {"type":"array","items":KeyToPath,"x-kubernetes-list-type":"atomic"},
    "name": {"type":"string","default":"","constraint":"objectName"},
    "optional": {"type":"boolean"},
  },
};

export const DownwardAPIProjection: Schema = {
  "typeName": "DownwardAPIProjection",
  "type": "object",
  "properties": {
    "items": {"type":"array","items":DownwardAPIVolumeFile,"x-kubernetes-list-type":"atomic"},
  },
};

export const SecretProjection: Schema = {
  "typeName": "SecretProjection",
  "type": "object",
  "x-kubernetes-map-type": "atomic",
  "properties": {
    "items": {"type":"array","items":KeyToPath,"x-kubernetes-list-type":"atomic"},
    "name": {"type":"string","default":"","constraint":"objectName"},
    "optional": {"type":"boolean"},
  },
};

export const ServiceAccountTokenProjection: Schema = {
  "typeName": "ServiceAccountTokenProjection",
  "type": "object",
  "required": ["path"],
  "properties": {
    "audience": {"type":"string"},
    "expirationSeconds": {"type":"integer","format":"int64"},
    "path": {"type":"string"},
  },
};

export const VolumeProjection: Schema = {
  "typeName": "VolumeProjection",
  "type": "object",
  "properties": {
    "clusterTrustBundle": ClusterTrustBundleProjection,
    "configMap": ConfigMapProjection,
    "downwardAPI": DownwardAPIProjection,
    "secret": SecretProjection,
    "serviceAccountToken": ServiceAccountTokenProjection,
  },
};

export const ProjectedVolumeSource: Schema = {
  "typeName": "ProjectedVolumeSource",
  "type": "object",
  "properties": {
    "defaultMode": {"type":"integer","format":"int32"},
    "sources": {"type":"array","items":VolumeProjection,"x-kubernetes-list-type":"atomic"},
  },
};

export const QuobyteVolumeSource: Schema = {
  "typeName": "QuobyteVolumeSource",
  "type": "object",
  "required": ["registry","volume"],
  "properties": {
    "group": {"type":"string"},
    "readOnly": {"type":"boolean"},
    "registry": {"type":"string"},
    "tenant": {"type":"string"},
    "user": {"type":"string"},
    "volume": {"type":"string"},
  },
};

export const RBDVolumeSource: Schema = {
  "typeName": "RBDVolumeSource",
  "type": "object",
  "required": ["image","monitors"],
  "properties": {
    "fsType": {"type":"string"},
    "image": {"type":"string"},
    "keyring": {"type":"string","default":"/etc/ceph/keyring"},
    "monitors": {"type":"array","items":{"type":"string"},"x-kubernetes-list-type":"atomic"},
    "pool": {"type":"string","default":"rbd"},
    "readOnly": {"type":"boolean"},
    "secretRef": LocalObjectReference,
    "user": {"type":"string","default":"admin"},
  },
};

export const ScaleIOVolumeSource: Schema = {
  "typeName": "ScaleIOVolumeSource",
  "type": "object",
  "required": ["gateway","secretRef","system"],
  "properties": {
    "fsType": {"type":"string","default":"xfs"},
    "gateway": {"type":"string"},
    "protectionDomain": {"type":"string"},
    "readOnly": {"type":"boolean"},
    "secretRef": LocalObjectReference,
    "sslEnabled": {"type":"boolean"},
    "storageMode": {"type":"string","default":"ThinProvisioned"},
    "storagePool": {"type":"string"},
    "system": {"type":"string"},
    "volumeName": {"type":"string"},
  },
};

export const SecretVolumeSource: Schema = {
  "typeName": "SecretVolumeSource",
  "type": "object",
  "properties": {
    "defaultMode": {"type":"integer","format":"int32"},
    "items": {"type":"array","items":KeyToPath,"x-kubernetes-list-type":"atomic"},
    "optional": {"type":"boolean"},
    "secretName": {"type":"string"},
  },
};

export const StorageOSVolumeSource: Schema = {
  "typeName": "StorageOSVolumeSource",
  "type": "object",
  "properties": {
    "fsType": {"type":"string"},
    "readOnly": {"type":"boolean"},
    "secretRef": LocalObjectReference,
    "volumeName": {"type":"string"},
    "volumeNamespace": {"type":"string"},
  },
};

export const VsphereVirtualDiskVolumeSource: Schema = {
  "typeName": "VsphereVirtualDiskVolumeSource",
  "type": "object",
  "required": ["volumePath"],
  "properties": {
    "fsType": {"type":"string"},
    "storagePolicyID": {"type":"string"},
    "storagePolicyName": {"type":"string"},
    "volumePath": {"type":"string"},
  },
};

export const Volume: Schema = {
  "typeName": "Volume",
  "type": "object",
  "required": ["name"],
  "properties": {
    "awsElasticBlockStore": AWSElasticBlockStoreVolumeSource,
    "azureDisk": AzureDiskVolumeSource,
    "azureFile": AzureFileVolumeSource,
    "cephfs": CephFSVolumeSource,
    "cinder": CinderVolumeSource,
    "configMap": ConfigMapVolumeSource,
    "csi": CSIVolumeSource,
    "downwardAPI": DownwardAPIVolumeSource,
    "emptyDir": EmptyDirVolumeSource,
    "ephemeral": EphemeralVolumeSource,
    "fc": FCVolumeSource,
    "flexVolume": FlexVolumeSource,
    "flocker": FlockerVolumeSource,
    "gcePersistentDisk": GCEPersistentDiskVolumeSource,
    "gitRepo": GitRepoVolumeSource,
    "glusterfs": GlusterfsVolumeSource,
    "hostPath": HostPathVolumeSource,
    "image": ImageVolumeSource,
    "iscsi": ISCSIVolumeSource,
    "name": {"type":"string","constraint":"dnsLabel"},
    "nfs": NFSVolumeSource,
    "persistentVolumeClaim": PersistentVolumeClaimVolumeSource,
    "photonPersistentDisk": PhotonPersistentDiskVolumeSource,
    "portworxVolume": PortworxVolumeSource,
    "projected": ProjectedVolumeSource,
    "quobyte": QuobyteVolumeSource,
    "rbd": RBDVolumeSource,
    "scaleIO": ScaleIOVolumeSource,
    "secret": SecretVolumeSource,
    "storageos": StorageOSVolumeSource,
    "vsphereVolume": VsphereVirtualDiskVolumeSource,
  },
};

export const Condition: Schema = {
  "typeName": "Condition",
  "type": "object",
  "required": ["lastTransitionTime","message","reason","status","type"],
  "properties": {
    "lastTransitionTime": {"type":"string","format":"date-time"},
    "message": {"type":"string","maxLength":32768},
    "observedGeneration": {"type":"integer","format":"int64","minimum":0},
    "reason": {"type":"string","minLength":1,"maxLength":1024,"pattern":"^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$"},
    "status": {"type":"string","enum":["True","False","Unknown"]},
    "type": {"type":"string","maxLength":316,"pattern":"^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$"},
  },
};

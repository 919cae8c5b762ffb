nameReference:
  - kind: Service
    version: v1
    fieldSpecs:
      - {kind: CustomResourceDefinition, path: spec/conversion/webhook/clientConfig/service/name}
namespace:
  - {kind: CustomResourceDefinition, path: spec/conversion/webhook/clientConfig/service/namespace}

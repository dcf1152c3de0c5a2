// The script tag's entry: reads its data- attributes.
import { startPage } from "./page";
import { safely } from "./safely";

safely(() => {
  const { dataset, src } = document.currentScript as HTMLScriptElement;
  const beside = (name: string): string => new URL(name, src || location.href).href;
  const isOn = (value?: string): boolean => !/^(off|false|no|0|required)$/i.test(value ?? "");
  startPage(
    {
      collector: beside("."),
      ...dataset,
      sample: parseFloat(dataset.sample ?? "1") / (dataset.sample?.endsWith("%") ? 100 : 1),
      interval: parseFloat(dataset.interval ?? ""),
      consent: isOn(dataset.consent),
      storage: isOn(dataset.storage),
      deviceId: isOn(dataset.deviceId),
    },
    () => import(beside("tailmark-context.js")),
  );
});
